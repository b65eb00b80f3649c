#include "structure/alignment/traces.h"

#include <algorithm>

#include "structure/chains.h"

namespace inspan {

Trace::Trace(std::span<const Vector3> original)
    : centre(centre_of(original)), points(original.begin(), original.end()) {
  for (Vector3& point : points) point = point - centre;
  smooth = smoothed(points);
  for (std::size_t at = 1; at < smooth.size(); at += kCoarseResidues) coarse.push_back(smooth[at]);
}

PackedTraces::PackedTraces(std::span<const Trace> traces, TraceForm packed_form)
    : form(packed_form) {
  std::size_t points = 0;
  for (const Trace& trace : traces) {
    firsts.push_back(static_cast<std::int32_t>(points));
    points += (trace.*form).size();
  }
  numbers.reserve(3 * points);
  for (const Trace& trace : traces) {
    const std::vector<float> own = flattened(trace.*form);
    numbers.insert(numbers.end(), own.begin(), own.end());
  }
  storage = storage_over(std::as_bytes(std::span(numbers)));
}

const PackedTraces& packed_once(std::span<const Trace> traces, TraceForm form, PackedForms& known) {
  const auto found = std::ranges::find(known, form, &PackedTraces::form);
  return found != known.end() ? *found : known.emplace_back(traces, form);
}

std::vector<float> with_squares(std::span<const Vector3> points) {
  std::vector<float> numbers;
  for (const Vector3& point : points) {
    append_floats(numbers, point);
    numbers.push_back(static_cast<float>(squared(point)));
  }
  return numbers;
}

Pose pose_of(const RigidTransform& motion) {
  const auto& [x, y, z] = motion.rotation;
  Pose pose;
  std::size_t at = 0;
  for (const Vector3& row : {x, y, z, motion.translation}) {
    for (const double number : {row.x, row.y, row.z})
      pose.motion[at++] = static_cast<float>(number);
  }
  return pose;
}

RigidTransform motion_of(const Pose& pose) {
  const float* numbers = pose.motion.data();
  return {{point_at(numbers, 0), point_at(numbers, 1), point_at(numbers, 2)}, point_at(numbers, 3)};
}

}  // namespace inspan
