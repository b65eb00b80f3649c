#include "structure/geometry.h"

#include <algorithm>
#include <optional>
#include <vector>

namespace inspan {
namespace {

Matrix3 cofactors(const Matrix3& m) {
  return {cross(m[1], m[2]), cross(m[2], m[0]), cross(m[0], m[1])};
}

/// From the largest root of the polynomial in eigenvalue.cl, for a matrix of norm 1. Nothing if
/// that root is nearly a double one, where the formula loses its digits.
std::optional<Matrix3> rotation_by_formula(const Matrix3& m) {
  const Matrix3 minors = cofactors(m);
  const double g = dot(minors, minors);
  const double det = dot(m[0], minors[0]);
  double root = std::sqrt(1 + 2 * std::sqrt(g + 2 * std::max(det, 0.0) * std::sqrt(3.0)));
  for (int round = 0; round < 30; ++round) {
    const double excess = root * root - 1;
    const double slope = 4 * root * excess - 8 * det;
    if (!(slope > 1e-2)) break;
    const double step = (excess * excess - 8 * det * root - 4 * g) / slope;
    root -= step;
    if (std::abs(step) > 1e-13) continue;
    const double half_excess = (root * root - 1) / 2;
    const double scale = 1 / (half_excess * root - det);
    const Matrix3 columns = transposed(m);
    Matrix3 rotation;
    for (std::size_t row = 0; row < 3; ++row) {
      rotation[row] =
          (m[row] * (half_excess + 1) + minors[row] * root - columns * (m * m[row])) * scale;
    }
    return rotation;
  }
  return std::nullopt;
}

/// From the top eigenvector of Horn's 4 x 4 matrix, by Jacobi's method, which takes any input.
Matrix3 rotation_by_quaternion(const Matrix3& m) {
  using Square = std::array<std::array<double, 4>, 4>;
  Square k = {{{m[0].x + m[1].y + m[2].z, m[2].y - m[1].z, m[0].z - m[2].x, m[1].x - m[0].y},
               {m[2].y - m[1].z, m[0].x - m[1].y - m[2].z, m[0].y + m[1].x, m[0].z + m[2].x},
               {m[0].z - m[2].x, m[0].y + m[1].x, m[1].y - m[0].x - m[2].z, m[1].z + m[2].y},
               {m[1].x - m[0].y, m[0].z + m[2].x, m[1].z + m[2].y, m[2].z - m[0].x - m[1].y}}};
  Square vectors = {{{1, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, 1, 0}, {0, 0, 0, 1}}};
  for (std::size_t round = 0; round < 12 * 16; ++round) {
    const std::size_t p = round / 4 % 4;
    const std::size_t q = round % 4;
    if (p >= q || std::abs(k[p][q]) < 1e-18) continue;
    const double theta = (k[q][q] - k[p][p]) / (2 * k[p][q]);
    const double tangent =
        std::copysign(1.0, theta) / (std::abs(theta) + std::sqrt(theta * theta + 1));
    const double cosine = 1 / std::sqrt(tangent * tangent + 1);
    const auto turn = [&](double& one, double& other) {
      const double first = cosine * (one - tangent * other);
      other = cosine * (other + tangent * one);
      one = first;
    };
    for (std::size_t at = 0; at < 4; ++at) turn(k[at][p], k[at][q]);
    for (std::size_t at = 0; at < 4; ++at) turn(k[p][at], k[q][at]);
    for (std::size_t at = 0; at < 4; ++at) turn(vectors[p][at], vectors[q][at]);
  }
  std::size_t top = 0;
  for (std::size_t at = 1; at < 4; ++at) top = k[at][at] > k[top][top] ? at : top;
  const auto [w, x, y, z] = vectors[top];
  return {{{1 - 2 * (y * y + z * z), 2 * (x * y - w * z), 2 * (x * z + w * y)},
           {2 * (x * y + w * z), 1 - 2 * (x * x + z * z), 2 * (y * z - w * x)},
           {2 * (x * z - w * y), 2 * (y * z + w * x), 1 - 2 * (x * x + y * y)}}};
}

}  // namespace

Matrix3 best_rotation(const Matrix3& covariance) {
  const double norm = std::sqrt(dot(covariance, covariance));
  if (!(norm > 1e-150)) return RigidTransform().rotation;
  const double scale = 1 / norm;
  const Matrix3 unit = {covariance[0] * scale, covariance[1] * scale, covariance[2] * scale};
  const std::optional<Matrix3> rotation = rotation_by_formula(unit);
  return rotation ? *rotation : rotation_by_quaternion(unit);
}

RigidTransform superpose(std::span<const Vector3> fixed, std::span<const Vector3> moving,
                         std::span<const double> weights) {
  const auto weight = [&](std::size_t at) { return weights.empty() ? 1 : weights[at]; };
  double total = 0;
  Vector3 to;
  Vector3 from;
  for (std::size_t at = 0; at < fixed.size(); ++at) {
    total += weight(at);
    to += fixed[at] * weight(at);
    from += moving[at] * weight(at);
  }
  if (!(total > 0)) return {};
  to = to * (1 / total);
  from = from * (1 / total);
  Matrix3 covariance{};
  for (std::size_t at = 0; at < fixed.size(); ++at) {
    add_outer_product(covariance, (fixed[at] - to) * weight(at), moving[at] - from);
  }
  const Matrix3 rotation = best_rotation(covariance);
  return {rotation, to - rotation * from};
}

std::vector<float> flattened(std::span<const Vector3> points) {
  std::vector<float> numbers(3 * points.size());
  float* next = numbers.data();
  for (const auto& [x, y, z] : points) {
    for (const double number : {x, y, z}) *next++ = static_cast<float>(number);
  }
  return numbers;
}

Vector3 centre_of(std::span<const Vector3> points) {
  Vector3 sum;
  for (const Vector3& point : points) sum += point;
  return sum * (1 / static_cast<double>(points.size()));
}

Array rotations_of(std::span<const RigidTransform> motions, Shape shape) {
  std::vector<double> numbers;
  for (const RigidTransform& motion : motions) {
    for (const Vector3& row : motion.rotation) numbers.insert(numbers.end(), {row.x, row.y, row.z});
  }
  shape.insert(shape.end(), {3, 3});
  return Array::copy(numbers, std::move(shape));
}

Array translations_of(std::span<const RigidTransform> motions, Shape shape) {
  std::vector<double> numbers;
  for (const auto& [rotation, by] : motions) numbers.insert(numbers.end(), {by.x, by.y, by.z});
  shape.push_back(3);
  return Array::copy(numbers, std::move(shape));
}

}  // namespace inspan
