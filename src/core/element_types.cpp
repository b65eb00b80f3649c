#include "core/element_types.h"

#include <algorithm>

#include "core/fail.h"
#include "core/float16.h"

namespace inspan {

static_assert(std::ranges::is_sorted(kElementTypes, {}, &ElementType::dtype));

const char* name_of(DType dtype) noexcept {
  return element_type(dtype).name;
}

std::size_t size_of(DType dtype) noexcept {
  return element_type(dtype).bytes;
}

std::optional<DType> dtype_named(std::string_view name) {
  for (const ElementType& type : kElementTypes) {
    if (name == type.name) return type.dtype;
  }
  return std::nullopt;
}

Float16::Float16(double value) noexcept : bits(half_of(value)) {}

Float16::operator float() const noexcept {
  return float_of_half(bits);
}

void refuse_element_type(DType dtype) {
  fail(ErrorCode::bad_input, "an array of {} cannot be used here, only one of {}", name_of(dtype),
       dtype_names(" or ", true));
}

std::string dtype_names(std::string_view last_separator, bool only_basic) {
  const DType last = only_basic ? DType::float64 : kElementTypes.back().dtype;
  std::string names;
  for (const ElementType& type : kElementTypes) {
    if (type.dtype > last) break;
    if (!names.empty()) names += type.dtype == last ? last_separator : ", ";
    names += type.name;
  }
  return names;
}

}  // namespace inspan
