#pragma once

#include <vector>

#include "structure/alignment/lane_loops.h"
#include "structure/geometry.h"

namespace inspan {

constexpr std::size_t kCoarseResidues = 3;  // In one coarse point.

/// A chain about its own centre, in the three forms that aligning uses.
struct Trace {
  explicit Trace(std::span<const Vector3> original);
  Trace() = default;

  Vector3 centre;
  std::vector<Vector3> points;
  std::vector<Vector3> smooth;
  std::vector<Vector3> coarse;
};

/// One form of many traces in a row.
struct PackedTraces {
  PackedTraces(std::span<const Trace> traces, std::vector<Vector3> Trace::* form);

  std::vector<float> numbers;        ///< x, y, z.
  std::vector<std::int32_t> firsts;  ///< Each trace's first point, and then the end.
};

/// As Refinement::query.
std::vector<float> with_squares(std::span<const Vector3> points);

Pose pose_of(const RigidTransform& motion);
RigidTransform motion_of(const Pose& pose);

}  // namespace inspan
