#pragma once

#include <list>
#include <vector>

#include "schedule/storage.h"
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

using TraceForm = std::vector<Vector3> Trace::*;

/// One form of many traces in a row. Tasks that share it send it to a device once.
struct PackedTraces {
  PackedTraces(std::span<const Trace> traces, TraceForm packed_form);

  TraceForm form;
  std::vector<float> numbers;        ///< x, y, z.
  std::vector<std::int32_t> firsts;  ///< Each trace's first point.
  StoragePtr storage;                ///< Of `numbers`.
};

/// The forms of some traces that have been asked for so far.
using PackedForms = std::list<PackedTraces>;

const PackedTraces& packed_once(std::span<const Trace> traces, TraceForm form, PackedForms& known);

/// As Refinement::query.
std::vector<float> with_squares(std::span<const Vector3> points);

Pose pose_of(const RigidTransform& motion);
RigidTransform motion_of(const Pose& pose);

}  // namespace inspan
