#include "ops/hough/voting/vote_task.h"

#include <algorithm>

#include "ops/hough/samples.h"
#include "ops/hough/voting/vote_singly.h"
#include "ops/hough/voting/vote_strips.h"

namespace inspan {
namespace {

constexpr double kSecondsPerVote = 0.25e-9;
constexpr double kSecondsPerCell = 0.3e-9;

}  // namespace

KernelSource vote_kernel() {
  return {
      "hough/vote.cl",
#include "ops/hough/voting/vote.cl.inc"
  };
}

VoteTask::VoteTask(HoughSpace space, const EdgeImage& edges, Job& job)
    : space_(std::move(space)),
      lanes_(strip_lanes(job.simd())),
      votes_(space_.angles().size() * space_.row_cells()) {
  const ProfileScope scope(job.profiler(), "list points");
  const EdgeBits bits(edges, job);
  by_rows_ = PointBands(bits, PointBands::Of::rows, job);
  // Threads finish together only if each has several groups.
  const auto threads = static_cast<std::size_t>(job.threads());
  group_ = best_group_size(space_, lanes_, bits.count,
                           space_.angles().size() / (threads > 1 ? 5 * threads : 1));
  for (auto rest = space_.angles(); rest.size() >= lanes_; rest = rest.subspan(lanes_)) {
    if (std::abs(rest[lanes_ / 2].sine) <= std::abs(rest[lanes_ / 2].cosine)) continue;
    if (plan_strips(space_, rest.first(lanes_), lanes_, bits.count)) {
      by_columns_ = PointBands(bits, PointBands::Of::columns, job);
    }
    break;
  }
}

TaskLayout VoteTask::layout() {
  return with_traffic({
      .name = "vote",
      .items = space_.angles().size(),
      .grain = group_,
      .seconds_per_item = kSecondsPerVote * static_cast<double>(point_count()) +
                          kSecondsPerCell * static_cast<double>(space_.row_cells()),
  });
}

Streams VoteTask::streams() {
  return {
      .sliced = {std::as_bytes(space_.angles())},
      .streamed = std::as_bytes(by_rows_.all()),
      .streamed_element_bytes = sizeof(std::uint32_t),
      .output = std::as_writable_bytes(votes_.span()),
  };
}

void VoteTask::run_on_cpu(Range items, Job& job) {
  for (std::size_t first = items.begin; first < items.end; first += group_) {
    const auto angles = space_.angles().subspan(first, std::min(group_, items.end - first));
    const auto rows =
        votes_.span().subspan(first * space_.row_cells(), angles.size() * space_.row_cells());
    const auto plan = plan_strips(space_, angles, lanes_, point_count());
    const PointBands& bands = plan && plan->of == PointBands::Of::columns ? by_columns_ : by_rows_;
    if (plan && bands.bands() > 0) {
      vote_in_strips(*plan, bands, angles, rows, job);
    } else {
      vote_singly(by_rows_.all(), angles, rows, job);
    }
  }
}

Launch VoteTask::launch_for(const DeviceChunk& chunk) const {
  // A batch outweighs clearing and adding its row, yet leaves a GPU thousands of groups.
  constexpr std::size_t kBatchPoints = 16384;
  constexpr std::size_t kMaxGroups = std::size_t{1} << 20;
  const std::size_t points = chunk.streamed_elements;
  const std::size_t batch =
      std::max(kBatchPoints, ceil_div(points, kMaxGroups / chunk.items.size()));
  const std::size_t batches = ceil_div(points, batch);
  const auto word = [](std::size_t value) { return static_cast<std::uint32_t>(value); };
  return {.kernel = "hough_vote",
          .groups = chunk.items.size() * batches,
          .arguments = {*chunk.sliced[0], *chunk.streamed, *chunk.output, word(points), word(batch),
                        word(batches), word(space_.row_cells())}};
}

std::vector<std::unique_ptr<StreamedTask>> VoteTask::known_answer_tasks(Job& job) const {
  // Far from the origin, a fused multiply-add or another rounding moves votes. The first task has
  // two batches; the second has rows too long for group memory.
  std::vector<std::unique_ptr<StreamedTask>> tasks;
  for (const auto& [height, rho] : {std::pair{17UL, 1.0}, std::pair{2UL, 0.1}}) {
    constexpr std::size_t kWidth = 2000;
    const HoughSpace space(kWidth, height,
                           {.angles = 12, .rho = rho, .min_angle = 15, .max_angle = 60});
    tasks.push_back(std::make_unique<VoteTask>(
        space, EdgeImage{.pixels = speckles(kWidth, height, 0.5, 1)}, job));
  }
  return tasks;
}

}  // namespace inspan
