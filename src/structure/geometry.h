#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <span>
#include <vector>

#include "inspan/array.h"

// Rigid motions in float64. Only IEEE's basic operations are used, so every machine agrees.

namespace inspan {

struct Vector3 {
  double x = 0;
  double y = 0;
  double z = 0;

  Vector3 operator+(const Vector3& other) const { return {x + other.x, y + other.y, z + other.z}; }
  Vector3 operator-(const Vector3& other) const { return {x - other.x, y - other.y, z - other.z}; }
  Vector3 operator*(double factor) const { return {x * factor, y * factor, z * factor}; }
  Vector3& operator+=(const Vector3& other) { return *this = *this + other; }
};

inline double dot(const Vector3& one, const Vector3& other) {
  return one.x * other.x + one.y * other.y + one.z * other.z;
}

inline Vector3 cross(const Vector3& one, const Vector3& other) {
  return {one.y * other.z - one.z * other.y, one.z * other.x - one.x * other.z,
          one.x * other.y - one.y * other.x};
}

inline double squared(const Vector3& vector) {
  return dot(vector, vector);
}

inline double length(const Vector3& vector) {
  return std::sqrt(squared(vector));
}

/// Of length 1, or zero.
inline Vector3 direction(const Vector3& vector) {
  const double size = length(vector);
  return size > 0 ? vector * (1 / size) : vector;
}

template <class Number>
Vector3 point_at(const Number* xyz, std::size_t index) {
  return {xyz[3 * index], xyz[3 * index + 1], xyz[3 * index + 2]};
}

inline void append_floats(std::vector<float>& numbers, const Vector3& point) {
  for (const double number : {point.x, point.y, point.z})
    numbers.push_back(static_cast<float>(number));
}

/// x, y and z of each in turn.
std::vector<float> flattened(std::span<const Vector3> points);

using Matrix3 = std::array<Vector3, 3>;  ///< By rows.

inline Vector3 operator*(const Matrix3& matrix, const Vector3& vector) {
  return {dot(matrix[0], vector), dot(matrix[1], vector), dot(matrix[2], vector)};
}

inline Matrix3 transposed(const Matrix3& m) {
  return {{{m[0].x, m[1].x, m[2].x}, {m[0].y, m[1].y, m[2].y}, {m[0].z, m[1].z, m[2].z}}};
}

/// The sum of the products of their elements.
inline double dot(const Matrix3& one, const Matrix3& other) {
  return dot(one[0], other[0]) + dot(one[1], other[1]) + dot(one[2], other[2]);
}

inline void add_outer_product(Matrix3& sum, const Vector3& fixed, const Vector3& moving) {
  sum[0] += moving * fixed.x;
  sum[1] += moving * fixed.y;
  sum[2] += moving * fixed.z;
}

struct RigidTransform {
  Matrix3 rotation = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  Vector3 translation{};

  Vector3 operator()(const Vector3& point) const { return rotation * point + translation; }
  [[nodiscard]] RigidTransform inverse() const {
    const Matrix3 back = transposed(rotation);
    return {back, back * translation * -1};
  }
};

/// The proper rotation R with the largest dot(R, covariance), for a sum of fixed x moving^T.
Matrix3 best_rotation(const Matrix3& covariance);

/// What brings `moving` closest to `fixed` in least squares. No weights means equal ones.
RigidTransform superpose(std::span<const Vector3> fixed, std::span<const Vector3> moving,
                         std::span<const double> weights = {});

Vector3 centre_of(std::span<const Vector3> points);

/// float64, with 3 x 3 or 3 after the axes of `shape`.
Array rotations_of(std::span<const RigidTransform> motions, Shape shape);
Array translations_of(std::span<const RigidTransform> motions, Shape shape);

}  // namespace inspan
