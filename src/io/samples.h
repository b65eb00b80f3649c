#pragma once

#include <cstddef>
#include <string_view>

#include "inspan/array.h"

namespace inspan {

/// A number as files store it.
struct SampleType {
  char kind = 'u';  ///< NumPy's letters: b (boolean), u, i or f.
  std::size_t bytes = 1;
  bool is_big_endian = false;

  [[nodiscard]] bool is_supported() const;
};

/// Copies stored numbers into the narrowest element type that holds them all exactly.
Array load_samples(std::string_view stored, SampleType type, Shape shape);

}  // namespace inspan
