#include "structure/periodic_box.h"

#include <algorithm>
#include <numbers>

namespace inspan {

namespace {

constexpr double kNarrowestBox = 12;
constexpr double kLongestEdge = 1e6;
constexpr double kRadiansInDegree = std::numbers::pi / 180;

}  // namespace

std::optional<PeriodicBox> PeriodicBox::of_vectors(const Matrix3& vectors) {
  const auto& [a, b, c] = vectors;
  const double volume = dot(a, cross(b, c));
  const bool is_box = std::abs(volume) > 1 && length(a) + length(b) + length(c) < kLongestEdge;
  if (!is_box) return std::nullopt;
  PeriodicBox box;
  box.vectors_ = vectors;
  box.reciprocal_ = {cross(b, c) * (1 / volume), cross(c, a) * (1 / volume),
                     cross(a, b) * (1 / volume)};
  box.width_ = 1 / length(std::ranges::max(box.reciprocal_, {}, squared));
  return box.width_ >= kNarrowestBox ? std::optional(box) : std::nullopt;
}

std::optional<PeriodicBox> PeriodicBox::of_cell(const std::array<double, 6>& cell) {
  const auto cosine = [](double degrees) {
    return degrees == 90 ? 0 : std::cos(degrees * kRadiansInDegree);
  };
  const auto [a, b, c, alpha, beta, gamma] = cell;
  const double sine = std::sqrt(1 - cosine(gamma) * cosine(gamma));
  const double x = cosine(beta);
  const double y = (cosine(alpha) - x * cosine(gamma)) / sine;
  return of_vectors({{{a, 0, 0},
                      {b * cosine(gamma), b * sine, 0},
                      Vector3{x, y, std::sqrt(1 - x * x - y * y)} * c}});
}

std::array<double, 6> PeriodicBox::cell() const {
  const auto angle = [](const Vector3& one, const Vector3& other) {
    return std::acos(dot(direction(one), direction(other))) / kRadiansInDegree;
  };
  const auto& [a, b, c] = vectors_;
  return {length(a), length(b), length(c), angle(b, c), angle(a, c), angle(a, b)};
}

Vector3 PeriodicBox::shift_for(const Vector3& offset) const {
  const double surely_shortest = width_ * width_ / 4;
  if (!(squared(offset) > surely_shortest)) return {};
  const auto& [a, b, c] = vectors_;
  const auto [i, j, k] = reciprocal_ * offset;
  const Vector3 rounded = a * -std::rint(i) - b * std::rint(j) - c * std::rint(k);
  if (squared(offset + rounded) <= surely_shortest) return rounded;
  // In a slanted box, rounding may be one cell off.
  Vector3 best = rounded;
  for (const double along_a : {0, -1, 1}) {
    for (const double along_b : {0, -1, 1}) {
      for (const double along_c : {0, -1, 1}) {
        const Vector3 tried = rounded + a * along_a + b * along_b + c * along_c;
        if (squared(offset + tried) < squared(offset + best)) best = tried;
      }
    }
  }
  return best;
}

}  // namespace inspan
