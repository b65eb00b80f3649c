#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "ops/hough/edge_points.h"
#include "ops/hough/hough_space.h"
#include "schedule/tasks/streamed_task.h"

namespace inspan {

KernelSource vote_kernel();

/// Fills the accumulator. An item is one angle, and its output one row.
class VoteTask final : public StreamedTask {
 public:
  VoteTask(HoughSpace space, const EdgeImage& edges, Job& job);

  [[nodiscard]] const HoughSpace& space() const { return space_; }
  [[nodiscard]] std::size_t point_count() const { return by_rows_.all().size(); }
  [[nodiscard]] std::span<const std::int32_t> votes() const { return votes_.span(); }

  [[nodiscard]] TaskLayout layout() override;
  [[nodiscard]] Streams streams() override;
  void run_on_cpu(Range items, Job& job) override;
  [[nodiscard]] KernelSource kernel() const override { return vote_kernel(); }
  [[nodiscard]] Launch launch_for(const DeviceChunk& chunk) const override;
  [[nodiscard]] std::vector<std::unique_ptr<StreamedTask>> known_answer_tasks(
      Job& job) const override;

 private:
  HoughSpace space_;
  std::size_t lanes_;
  std::size_t group_ = 0;  // Angles voted together.
  PointBands by_rows_;
  PointBands by_columns_;  // Left empty if strips do not pay.
  Buffer<std::int32_t> votes_;
};

}  // namespace inspan
