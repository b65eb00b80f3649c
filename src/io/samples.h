#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

#include "inspan/array.h"

namespace inspan {

/// A number as files store it.
struct SampleType {
  char kind = 'u';  ///< NumPy's letters: b (boolean), u, i, f or c.
  std::size_t bytes = 1;
  bool is_big_endian = false;

  /// Nothing if there is no such element type.
  [[nodiscard]] std::optional<DType> dtype() const;
};

/// Copies stored numbers of a type that there is, into the machine's byte order.
Array load_samples(std::string_view stored, SampleType type, Shape shape);

}  // namespace inspan
