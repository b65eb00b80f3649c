#include "core/element_types.h"

#include <algorithm>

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

std::optional<DType> dtype_with(NumberKind kind, std::size_t bytes) {
  for (const ElementType& type : kElementTypes) {
    if (type.kind == kind && type.bytes == bytes) return type.dtype;
  }
  return std::nullopt;
}

std::string dtype_names(std::string_view last_separator) {
  std::string names;
  for (const ElementType& type : kElementTypes) {
    if (!names.empty()) names += &type == &kElementTypes.back() ? last_separator : ", ";
    names += type.name;
  }
  return names;
}

}  // namespace inspan
