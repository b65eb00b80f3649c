#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "inspan/array.h"

namespace inspan {

/// The values are NumPy's letters for them.
enum class NumberKind : char {
  boolean = 'b',
  unsigned_integer = 'u',
  signed_integer = 'i',
  floating = 'f'
};

// One row for each DType, in its order: the enumerator, NumPy's name, the type that stores it, that
// type in kernels, and its kind. bool is stored as uint8, as borrowed memory may hold any byte.
// clang-format off
#define INSPAN_ELEMENT_TYPES(X) \
  X(boolean, "bool",    std::uint8_t, "u8",     boolean) \
  X(uint8,   "uint8",   std::uint8_t, "u8",     unsigned_integer) \
  X(int32,   "int32",   std::int32_t, "i32",    signed_integer) \
  X(int64,   "int64",   std::int64_t, "i64",    signed_integer) \
  X(float32, "float32", float,        "float",  floating) \
  X(float64, "float64", double,       "double", floating)
// clang-format on

struct ElementType {
  DType dtype;
  const char* name;
  std::size_t bytes;
  const char* kernel_name;
  NumberKind kind;
};

inline constexpr std::array kElementTypes = {
#define INSPAN_ROW(dtype, name, stored, kernel_name, kind) \
  ElementType{DType::dtype, name, sizeof(stored), kernel_name, NumberKind::kind},
    INSPAN_ELEMENT_TYPES(INSPAN_ROW)
#undef INSPAN_ROW
};

constexpr const ElementType& element_type(DType dtype) {
  return kElementTypes[static_cast<std::size_t>(dtype)];
}

constexpr NumberKind kind_of(DType dtype) {
  return element_type(dtype).kind;
}

constexpr bool is_float(DType dtype) {
  return kind_of(dtype) == NumberKind::floating;
}

constexpr bool is_integer(DType dtype) {
  return kind_of(dtype) == NumberKind::signed_integer ||
         kind_of(dtype) == NumberKind::unsigned_integer;
}

constexpr bool is_signed(DType dtype) {
  return kind_of(dtype) == NumberKind::signed_integer || is_float(dtype);
}

/// NumPy's promote_types: the smallest type that holds the values of both.
constexpr DType promote(DType one, DType other) {
  using enum DType;
  constexpr std::size_t kCount = kElementTypes.size();
  // clang-format off
  constexpr std::array kPromotions = {
      boolean, uint8,   int32,   int64,   float32, float64,
      uint8,   uint8,   int32,   int64,   float32, float64,
      int32,   int32,   int32,   int64,   float64, float64,
      int64,   int64,   int64,   int64,   float64, float64,
      float32, float32, float64, float64, float32, float64,
      float64, float64, float64, float64, float64, float64,
  };
  // clang-format on
  static_assert(kPromotions.size() == kCount * kCount, "each type needs a row and a column");
  return kPromotions[static_cast<std::size_t>(one) * kCount + static_cast<std::size_t>(other)];
}

/// Calls `visitor` with a zero of the type that stores the elements. The switch has no default, so
/// a DType without a row does not compile.
template <class Visitor>
constexpr decltype(auto) visit_type(DType dtype, const Visitor& visitor) {
  switch (dtype) {
    // NOLINTBEGIN(bugprone-branch-clone)
#define INSPAN_CASE(dtype, name, stored, ...) \
  case DType::dtype:                          \
    return visitor(static_cast<stored>(0));
    INSPAN_ELEMENT_TYPES(INSPAN_CASE)
#undef INSPAN_CASE
    // NOLINTEND(bugprone-branch-clone)
  }
  __builtin_unreachable();
}

/// By NumPy's name for it.
std::optional<DType> dtype_named(std::string_view name);
std::optional<DType> dtype_with(NumberKind kind, std::size_t bytes);
/// "bool, uint8, ...", for messages, with `last_separator` before the last.
std::string dtype_names(std::string_view last_separator);

}  // namespace inspan
