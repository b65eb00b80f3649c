#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "core/element_types.h"
#include "inspan/array.h"

namespace inspan {

/// "(3, 4)" or "(3,)", as NumPy writes them.
std::string to_text(const Shape& shape);

/// The number of elements. Throws if their bytes could not be counted in 63 bits.
std::size_t element_count(const Shape& shape);

/// Calls `visitor` with a span of the array's own type, which must be basic. Booleans come as
/// uint8, where anything but zero is true: borrowed memory may hold other values than 1.
template <class Visitor>
decltype(auto) visit_elements(const Array& array, const Visitor& visitor) {
  return visit_basic_type(array.dtype(), [&]<class T>(T) -> decltype(auto) {
    return visitor(std::span(reinterpret_cast<const T*>(array.bytes().data()), array.size()));
  });
}

/// The same for any type.
template <class Visitor>
void visit_any_elements(const Array& array, const Visitor& visitor) {
  visit_type(array.dtype(), [&]<class T>(T) {
    visitor(std::span(reinterpret_cast<const T*>(array.bytes().data()), array.size()));
  });
}

/// In its basic type. Throws for complex numbers, and for a uint64 that int64 cannot hold.
Array widened(const Array& array);

}  // namespace inspan
