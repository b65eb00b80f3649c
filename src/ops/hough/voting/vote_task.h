#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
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
  /// The space and the edges must outlive it and its output. If `lists_there`, a device takes
  /// Canny's map itself rather than a list of its pixels, which the CPU then makes only if it has
  /// to vote.
  VoteTask(const HoughSpace& space, const EdgeImage& edges, bool lists_there, Job& job);
  /// It lists there unless it is given voters.
  VoteTask(const HoughSpace& space, const EdgeImage& edges, std::shared_ptr<const Voters> voters,
           StoragePtr votes);

  /// Once it has run, if its output was sent to the host.
  [[nodiscard]] std::span<const std::int32_t> votes() const;

  [[nodiscard]] Remake remake() const override;
  [[nodiscard]] bool remakes_from_inputs() const override { return false; }
  [[nodiscard]] TaskLayout layout() override;
  [[nodiscard]] Range reads(std::size_t input, Range items) const override;
  [[nodiscard]] bool is_shared(std::size_t /*input*/) const override { return true; }
  [[nodiscard]] Range writes(std::size_t output, Range items) const override;
  [[nodiscard]] std::size_t scratch_bytes(Range items) const override;
  void compute(const HostPiece& piece, Job& job) override;
  void compute(DevicePiece& piece) const override;
  [[nodiscard]] KernelSource kernel() const override { return vote_kernel(); }
  [[nodiscard]] bool passes_known_answers(DeviceSlot& slot, const Program& program,
                                          Job& trial) const override;

 private:
  /// The true count, or a guess where a device lists the points.
  [[nodiscard]] std::size_t expected_points() const;
  void vote(DevicePiece& piece, const DeviceBuffer& angles, const DeviceBuffer& points,
            std::size_t count) const;

  const HoughSpace& space_;
  const EdgeImage& edges_;
  bool lists_there_;
  std::mutex mutex_;
  std::shared_ptr<const Voters> voters_;
};

}  // namespace inspan
