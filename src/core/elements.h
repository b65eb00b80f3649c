#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "inspan/array.h"

namespace inspan {

/// "(3, 4)" or "(3,)", as NumPy writes them.
std::string to_text(const Shape& shape);

/// The number of elements. Throws if their bytes could not be counted in 63 bits.
std::size_t element_count(const Shape& shape);

/// Calls `visitor` with a span of the array's own type. Booleans come as uint8, where anything
/// but zero is true: borrowed memory may hold other values than 1.
template <class Visitor>
decltype(auto) visit_elements(const Array& array, const Visitor& visitor) {
  switch (array.dtype()) {
    case DType::int32:
      return visitor(array.values<std::int32_t>());
    case DType::int64:
      return visitor(array.values<std::int64_t>());
    case DType::float32:
      return visitor(array.values<float>());
    case DType::float64:
      return visitor(array.values<double>());
    default:
      return visitor(
          std::span(reinterpret_cast<const std::uint8_t*>(array.bytes().data()), array.size()));
  }
}

}  // namespace inspan
