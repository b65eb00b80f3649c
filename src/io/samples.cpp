#include "io/samples.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

#include "core/fail.h"
#include "core/memory/buffer.h"

namespace inspan {
namespace {

template <class Stored, class Convert>
Array load(std::string_view stored, bool is_big_endian, Shape shape, const Convert& convert) {
  Buffer<std::invoke_result_t<Convert, Stored>> values(stored.size() / sizeof(Stored));
  auto* to = values.data();
  const char* from = stored.data();  // NOLINT(bugprone-suspicious-stringview-data-usage)
  for (std::size_t at = 0, count = values.size(); at < count; ++at) {
    std::array<char, sizeof(Stored)> bytes;
    std::memcpy(bytes.data(), from + at * sizeof(Stored), sizeof(Stored));
    if (is_big_endian) std::ranges::reverse(bytes);
    to[at] = convert(std::bit_cast<Stored>(bytes));
  }
  return std::move(values).into_array(std::move(shape));
}

template <class Stored, class Element>
Array load_as(std::string_view stored, bool is_big_endian, Shape shape) {
  return load<Stored>(stored, is_big_endian, std::move(shape),
                      [](Stored value) { return static_cast<Element>(value); });
}

float from_half(std::uint16_t bits) {
  const int exponent = bits >> 10 & 31;
  const auto fraction = static_cast<float>(bits & 1023);
  float size =
      exponent == 0 ? std::ldexp(fraction, -24) : std::ldexp(1024 + fraction, exponent - 25);
  if (exponent == 31) size = fraction == 0 ? std::numeric_limits<float>::infinity() : std::nanf("");
  return bits >= 0x8000 ? -size : size;
}

std::int64_t from_unsigned(std::uint64_t value) {
  if (value >> 63U != 0) fail(ErrorCode::bad_input, "the value {} is too large for int64", value);
  return static_cast<std::int64_t>(value);
}

}  // namespace

bool SampleType::is_supported() const {
  if (!std::has_single_bit(bytes) || bytes > 8) return false;
  return kind == 'u' || kind == 'i' || (kind == 'f' && bytes > 1) || (kind == 'b' && bytes == 1);
}

Array load_samples(std::string_view stored, SampleType type, Shape shape) {
  const bool big = type.is_big_endian;
  const auto is = [&](char kind, std::size_t bytes) {
    return type.kind == kind && type.bytes == bytes;
  };
  if (is('b', 1)) return load_as<std::uint8_t, bool>(stored, big, std::move(shape));
  if (is('u', 1)) return load_as<std::uint8_t, std::uint8_t>(stored, big, std::move(shape));
  if (is('i', 1)) return load_as<std::int8_t, std::int32_t>(stored, big, std::move(shape));
  if (is('u', 2)) return load_as<std::uint16_t, std::int32_t>(stored, big, std::move(shape));
  if (is('i', 2)) return load_as<std::int16_t, std::int32_t>(stored, big, std::move(shape));
  if (is('u', 4)) return load_as<std::uint32_t, std::int64_t>(stored, big, std::move(shape));
  if (is('i', 4)) return load_as<std::int32_t, std::int32_t>(stored, big, std::move(shape));
  if (is('u', 8)) return load<std::uint64_t>(stored, big, std::move(shape), from_unsigned);
  if (is('i', 8)) return load_as<std::int64_t, std::int64_t>(stored, big, std::move(shape));
  if (is('f', 2)) return load<std::uint16_t>(stored, big, std::move(shape), from_half);
  if (is('f', 4)) return load_as<float, float>(stored, big, std::move(shape));
  return load_as<double, double>(stored, big, std::move(shape));
}

}  // namespace inspan
