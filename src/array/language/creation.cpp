#include <cmath>
#include <numbers>

#include "array/language/build.h"

namespace inspan {

using namespace lazy;

namespace {

/// SplitMix64's last step: neighbouring seeds give unrelated keys.
std::uint64_t scatter_bits(std::uint64_t bits) {
  bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9;
  bits = (bits ^ bits >> 27) * 0x94D049BB133111EB;
  return bits ^ bits >> 31;
}

/// `part` tells apart the draws that make one array.
Expr random_bits(const Shape& shape, std::uint64_t seed, std::uint64_t array, std::uint64_t part) {
  const auto key = static_cast<std::int64_t>(scatter_bits(scatter_bits(seed) + 2 * array + part));
  return elementwise(Op::random_bits, DType::int64, {iota(shape), key});
}

Expr fraction_from(const Expr& bits, DType dtype) {
  if (!is_float(dtype) || !is_basic(dtype))
    refuse_type("these random numbers are float32 or float64, not {}", name_of(dtype));
  if (dtype == DType::float32)
    return (bits.astype(DType::int32) & 0xFFFFFF).astype(dtype) * 0x1p-24;
  return (bits & ((std::int64_t{1} << 53) - 1)).astype(dtype) * 0x1p-53;
}

Expr parameter_of(const Expr& value, const Shape& shape, DType dtype) {
  return broadcast_to(value.astype(dtype), shape);
}

}  // namespace

Expr full(const Shape& shape, const Expr& value, std::optional<DType> dtype) {
  return broadcast_to(to_type(value, dtype.value_or(value.dtype())), shape);
}

Expr zeros(const Shape& shape, DType dtype) {
  return full(shape, 0, dtype);
}

Expr ones(const Shape& shape, DType dtype) {
  return full(shape, 1, dtype);
}

Expr eye(std::size_t size, DType dtype) {
  return (iota({size, 1}) == iota({size})).astype(dtype);
}

Expr arange(const Expr& stop) {
  return arange(0, stop);
}

Expr arange(const Expr& start, const Expr& stop, const Expr& step) {
  if (is_complex(common_type(std::array{start, stop, step})))
    refuse_type("arange takes real numbers");
  const double stride = step.item();
  if (stride == 0) refuse("the step of arange must not be 0");
  if (!is_float(common_type(std::array{start, stop, step}))) {
    const auto first = start.item<std::int64_t>();
    const auto end = stop.item<std::int64_t>();
    const auto jump = step.item<std::int64_t>();
    // Unsigned, since a distance may not fit an int64.
    const auto distance = [](std::int64_t one, std::int64_t other) {
      return static_cast<std::size_t>(std::max(one, other)) -
             static_cast<std::size_t>(std::min(one, other));
    };
    const bool is_empty = jump > 0 ? end <= first : end >= first;
    const Expr steps = iota({is_empty ? 0 : (distance(first, end) - 1) / distance(jump, 0) + 1});
    return first == 0 && jump == 1 ? steps : steps * jump + first;
  }
  const double first = start.item();
  const double count = std::ceil((stop.item() - first) / stride);
  if (std::isnan(count) || count > static_cast<double>(kMaxElements)) {
    fail(ErrorCode::too_large, "arange would have {} elements; the limit is 2^40", count);
  }
  return iota({static_cast<std::size_t>(std::max(count, 0.0))}) * (first + stride - first) + first;
}

Expr linspace(double start, double stop, std::size_t count, bool endpoint) {
  const Expr places = iota({count});
  if (count <= 1) return full({count}, start);
  const Expr values =
      places * ((stop - start) / static_cast<double>(endpoint ? count - 1 : count)) + start;
  return endpoint ? where(places == count - 1, stop, values) : values;
}

Expr Random::random(const Shape& shape, DType dtype) {
  return fraction_from(random_bits(shape, seed_, arrays_drawn_++, 0), dtype);
}

Expr Random::uniform(const Expr& low, const Expr& high, const Shape& shape, DType dtype) {
  const Expr fractions = random(shape, dtype);
  const Expr start = parameter_of(low, shape, dtype);
  return start + (parameter_of(high, shape, dtype) - start) * fractions;
}

Expr Random::normal(const Expr& mean, const Expr& deviation, const Shape& shape, DType dtype) {
  if (constant_in(deviation).value_or(0) < 0) refuse("a standard deviation must not be negative");
  // Box and Muller's transform.
  const Expr angle = fraction_from(random_bits(shape, seed_, arrays_drawn_, 1), dtype);
  const Expr radius = sqrt(-2 * log(1 - random(shape, dtype)));
  return parameter_of(mean, shape, dtype) +
         parameter_of(deviation, shape, dtype) * (radius * cos(2 * std::numbers::pi * angle));
}

Expr Random::integers(std::int64_t low, std::int64_t high, const Shape& shape, DType dtype) {
  // Taking the rest of 63 bits favours no value by more than 2^-15 of its due.
  constexpr std::uint64_t kWidestRange = std::uint64_t{1} << 48;
  if (has_fractions(dtype))
    refuse_type("these random numbers are integers, not {}", name_of(dtype));
  if (high <= low) refuse("there are no integers from {} up to {}", low, high);
  const std::uint64_t range = static_cast<std::uint64_t>(high) - static_cast<std::uint64_t>(low);
  if (range > kWidestRange) refuse("random integers may span 2^48 values, not {}", range);
  if (!fits(low, dtype) || !fits(high - 1, dtype) ||
      (dtype == DType::boolean && (low < 0 || high > 2))) {
    refuse("{} cannot hold the integers from {} up to {}", name_of(dtype), low, high);
  }
  const Expr bits = random_bits(shape, seed_, arrays_drawn_++, 0) & INT64_MAX;
  return (fmod(bits, range) + low).astype(dtype);
}

}  // namespace inspan
