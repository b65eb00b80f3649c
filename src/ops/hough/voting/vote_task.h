#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "ops/hough/edge_points.h"
#include "ops/hough/hough_space.h"
#include "schedule/tasks/task.h"

namespace inspan {

KernelSource vote_kernel();

/// The edge pixels, listed as voting needs them.
struct Voters {
  Voters(const HoughSpace& space, const EdgeImage& edges, Job& job);

  std::size_t lanes;
  std::size_t group = 0;  ///< Angles voted together.
  PointBands by_rows;
  PointBands by_columns;  ///< Left empty if strips do not pay.
};

/// Fills the accumulator. An item is one angle, and its output one row.
class VoteTask final : public Task {
 public:
  /// Both must outlive it.
  VoteTask(const HoughSpace& space, const Voters& voters);

  [[nodiscard]] std::size_t point_count() const { return voters_.by_rows.all().size(); }
  [[nodiscard]] std::span<const std::int32_t> votes() const;

  [[nodiscard]] TaskLayout layout() override;
  [[nodiscard]] Range reads(std::size_t input, Range items) const override;
  [[nodiscard]] bool is_shared(std::size_t /*input*/) const override { return true; }
  [[nodiscard]] Range writes(std::size_t output, Range items) const override;
  void compute(const HostPiece& piece, Job& job) override;
  void compute(DevicePiece& piece) const override;
  [[nodiscard]] KernelSource kernel() const override { return vote_kernel(); }
  [[nodiscard]] bool passes_known_answers(DeviceSlot& slot, const Program& program,
                                          Job& trial) const override;

 private:
  const HoughSpace& space_;
  const Voters& voters_;
};

}  // namespace inspan
