#pragma once

#include <algorithm>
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
  floating = 'f',
  complex = 'c'
};

// One row for each DType, in its order: the enumerator, NumPy's name, the type that stores it, that
// type in kernels, its kind, and the basic type that it is widened to. bool is stored as uint8, as
// borrowed memory may hold any byte.
// clang-format off
#define INSPAN_ELEMENT_TYPES(X) \
  X(boolean,    "bool",       std::uint8_t,         "u8",     boolean,          boolean) \
  X(uint8,      "uint8",      std::uint8_t,         "u8",     unsigned_integer, uint8) \
  X(int32,      "int32",      std::int32_t,         "i32",    signed_integer,   int32) \
  X(int64,      "int64",      std::int64_t,         "i64",    signed_integer,   int64) \
  X(float32,    "float32",    float,                "float",  floating,         float32) \
  X(float64,    "float64",    double,               "double", floating,         float64) \
  X(int8,       "int8",       std::int8_t,          "i8",     signed_integer,   int32) \
  X(int16,      "int16",      std::int16_t,         "i16",    signed_integer,   int32) \
  X(uint16,     "uint16",     std::uint16_t,        "u16",    unsigned_integer, int32) \
  X(uint32,     "uint32",     std::uint32_t,        "u32",    unsigned_integer, int64) \
  X(uint64,     "uint64",     std::uint64_t,        "u64",    unsigned_integer, int64) \
  X(float16,    "float16",    Float16,              "u16",    floating,         float32) \
  X(complex64,  "complex64",  std::complex<float>,  "c64",    complex,          float32) \
  X(complex128, "complex128", std::complex<double>, "c128",   complex,          float64)
// clang-format on

struct ElementType {
  DType dtype;
  const char* name;
  std::size_t bytes;
  const char* kernel_name;
  NumberKind kind;
  DType basic;  ///< Of a complex type: that of its parts.
};

inline constexpr std::array kElementTypes = {
#define INSPAN_ROW(dtype, name, stored, kernel_name, kind, basic) \
  ElementType{DType::dtype, name, sizeof(stored), kernel_name, NumberKind::kind, DType::basic},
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

constexpr bool is_unsigned(DType dtype) {
  return kind_of(dtype) == NumberKind::unsigned_integer;
}

constexpr bool is_complex(DType dtype) {
  return kind_of(dtype) == NumberKind::complex;
}

/// Floats and complex numbers.
constexpr bool has_fractions(DType dtype) {
  return is_float(dtype) || is_complex(dtype);
}

constexpr DType basic_type(DType dtype) {
  return element_type(dtype).basic;
}

/// All code is compiled for these six. The others have only what speed needs, so that the time of a
/// build does not grow with the square of the types.
constexpr bool is_basic(DType dtype) {
  return basic_type(dtype) == dtype;
}

/// The type of its real part.
constexpr DType real_type(DType dtype) {
  return is_complex(dtype) ? basic_type(dtype) : dtype;
}

constexpr std::optional<DType> dtype_with(NumberKind kind, std::size_t bytes) {
  for (const ElementType& type : kElementTypes) {
    if (type.kind == kind && type.bytes == bytes) return type.dtype;
  }
  return std::nullopt;
}

/// NumPy's promote_types: the smallest type that holds the values of both.
constexpr DType promote(DType one, DType other) {
  if (one == other || other == DType::boolean) return one;
  if (one == DType::boolean) return other;
  const auto bytes = [](DType dtype) { return element_type(real_type(dtype)).bytes; };
  if (kind_of(one) == kind_of(other)) return bytes(one) > bytes(other) ? one : other;
  if (is_integer(one) && is_integer(other)) {
    const auto as_signed = [&](DType dtype) { return bytes(dtype) * (is_unsigned(dtype) ? 2 : 1); };
    return dtype_with(NumberKind::signed_integer, std::max(as_signed(one), as_signed(other)))
        .value_or(DType::float64);
  }
  const auto as_float = [&](DType dtype) { return bytes(dtype) * (is_integer(dtype) ? 2 : 1); };
  const std::size_t widest = std::max(as_float(one), as_float(other));
  if (is_complex(one) || is_complex(other))
    return widest > 4 ? DType::complex128 : DType::complex64;
  return dtype_with(NumberKind::floating, widest).value_or(DType::float64);
}

template <class T>
concept ComplexNumber = is_complex(dtype_of<T>());
/// C++ has arithmetic for it, and so have devices.
template <class T>
concept PlainNumber = std::is_arithmetic_v<T>;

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

[[noreturn]] void refuse_element_type(DType dtype);

/// The same for code that only the basic types reach. It throws for the others.
template <class Visitor>
constexpr decltype(auto) visit_basic_type(DType dtype, const Visitor& visitor) {
  return visit_type(dtype, [&]<class T>([[maybe_unused]] T zero) -> decltype(visitor(0.0)) {
    if constexpr (is_basic(dtype_of<T>())) {
      return visitor(zero);
    } else {
      refuse_element_type(dtype);
    }
  });
}

/// Two words, for moving a complex128.
struct Bytes16 {
  std::uint64_t low;
  std::uint64_t high;
};

/// For code that only moves elements: calls `visitor` with a zero of so many bytes.
template <class Visitor>
constexpr decltype(auto) visit_width(std::size_t bytes, const Visitor& visitor) {
  if (bytes == 8) return visitor(std::uint64_t{});
  if (bytes == 4) return visitor(std::uint32_t{});
  if (bytes == 1) return visitor(std::uint8_t{});
  return bytes == 2 ? visitor(std::uint16_t{}) : visitor(Bytes16{});
}

/// By NumPy's name for it.
std::optional<DType> dtype_named(std::string_view name);
/// "bool, uint8, ...", for messages, with `last_separator` before the last.
std::string dtype_names(std::string_view last_separator, bool only_basic = false);

}  // namespace inspan
