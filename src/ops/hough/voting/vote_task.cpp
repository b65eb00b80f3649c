#include "ops/hough/voting/vote_task.h"

#include <algorithm>
#include <array>

#include "image/row_task.h"
#include "ops/hough/samples.h"
#include "ops/hough/voting/vote_singly.h"
#include "ops/hough/voting/vote_strips.h"

namespace inspan {
namespace {

constexpr double kSecondsPerVote = 0.25e-9;
constexpr double kSecondsPerCell = 0.3e-9;
constexpr std::size_t kUsualGroup = 32;

}  // namespace

KernelSource vote_kernel() {
  return {
      "hough/vote.cl",
#include "ops/hough/voting/vote.cl.inc"
  };
}

Voters::Voters(const HoughSpace& space, const EdgeImage& edges, Job& job)
    : lanes(strip_lanes(job.simd())) {
  const ProfileScope scope(job.profiler(), "list points");
  const EdgeBits bits(edges, job);
  by_rows = PointBands(bits, PointBands::Of::rows, job);
  // Threads finish together only if each has several groups.
  const auto threads = static_cast<std::size_t>(job.threads());
  group = best_group_size(space, lanes, bits.count,
                          space.angles().size() / (threads > 1 ? 5 * threads : 1));
  for (auto rest = space.angles(); rest.size() >= lanes; rest = rest.subspan(lanes)) {
    if (std::abs(rest[lanes / 2].sine) <= std::abs(rest[lanes / 2].cosine)) continue;
    if (plan_strips(space, rest.first(lanes), lanes, bits.count))
      by_columns = PointBands(bits, PointBands::Of::columns, job);
    break;
  }
}

VoteTask::VoteTask(const HoughSpace& space, const EdgeImage& edges, bool lists_there, Job& job)
    : VoteTask(space, edges,
               lists_there ? nullptr : std::make_shared<const Voters>(space, edges, job),
               std::make_shared<Storage>(space.angles().size() * space.row_cells() *
                                         sizeof(std::int32_t))) {}

VoteTask::VoteTask(const HoughSpace& space, const EdgeImage& edges,
                   std::shared_ptr<const Voters> voters, StoragePtr votes)
    : Task({voters != nullptr ? storage_over(std::as_bytes(voters->by_rows.all()))
                              : storage_of(edges.pixels)},
           std::move(votes)),
      space_(space),
      edges_(edges),
      lists_there_(voters == nullptr),
      voters_(std::move(voters)) {}

Remake VoteTask::remake() const {
  return [space = &space_, edges = &edges_](const std::vector<StoragePtr>& /*inputs*/,
                                            OutputStorages outputs, const Job& /*job*/) {
    return std::make_unique<VoteTask>(*space, *edges, nullptr, std::move(outputs[0]));
  };
}

std::size_t VoteTask::expected_points() const {
  constexpr std::size_t kUsualPixelsPerPoint = 16;
  return lists_there_ ? ceil_div(edges_.pixels.size(), kUsualPixelsPerPoint)
                      : voters_->by_rows.all().size();
}

std::span<const std::int32_t> VoteTask::votes() const {
  return {reinterpret_cast<const std::int32_t*>(output()->write()),
          output()->bytes() / sizeof(std::int32_t)};
}

TaskLayout VoteTask::layout() {
  return with_traffic({
      .name = "vote",
      .items = space_.angles().size(),
      .grain = lists_there_ ? kUsualGroup : voters_->group,
      .seconds_per_item = kSecondsPerVote * static_cast<double>(expected_points()) +
                          kSecondsPerCell * static_cast<double>(space_.row_cells()),
      .counts_from_piece = true,
  });
}

/// A piece brings a list of points itself, as many at a time as there is room for.
Range VoteTask::reads(std::size_t input, Range items) const {
  return lists_there_ ? Task::reads(input, items) : Range();
}

std::size_t VoteTask::scratch_bytes(Range /*items*/) const {
  return lists_there_ ? (edges_.pixels.size() + 1) * sizeof(std::uint32_t) : 0;
}

Range VoteTask::writes(std::size_t /*output*/, Range items) const {
  const std::size_t row_bytes = space_.row_cells() * sizeof(std::int32_t);
  return {items.begin * row_bytes, items.end * row_bytes};
}

void VoteTask::compute(const HostPiece& piece, Job& job) {
  if (lists_there_) {
    const std::scoped_lock lock(mutex_);
    if (voters_ == nullptr) voters_ = std::make_shared<const Voters>(space_, edges_, job);
  }
  const Voters& voters = *voters_;
  auto* votes = reinterpret_cast<std::int32_t*>(piece.outputs[0]);
  for (std::size_t first = piece.items.begin; first < piece.items.end; first += voters.group) {
    const auto angles =
        space_.angles().subspan(first, std::min(voters.group, piece.items.end - first));
    const std::span rows(votes + first * space_.row_cells(), angles.size() * space_.row_cells());
    const auto plan = plan_strips(space_, angles, voters.lanes, voters.by_rows.all().size());
    const PointBands& bands =
        plan && plan->of == PointBands::Of::columns ? voters.by_columns : voters.by_rows;
    if (plan && bands.bands() > 0) {
      vote_in_strips(*plan, bands, angles, rows, job);
    } else {
      vote_singly(voters.by_rows.all(), angles, rows, job);
    }
  }
}

void VoteTask::vote(DevicePiece& piece, const DeviceBuffer& angles, const DeviceBuffer& points,
                    std::size_t count) const {
  // A batch outweighs clearing and adding its row, yet leaves a GPU thousands of groups.
  constexpr std::size_t kBatchPoints = 16384;
  constexpr std::size_t kMaxGroups = std::size_t{1} << 20;
  const std::size_t batches =
      std::min(ceil_div(count, kBatchPoints), kMaxGroups / piece.items.size());
  piece.launch(
      {.kernel = "hough_vote",
       .groups = piece.items.size() * batches,
       .arguments = {angles, points, *piece.outputs[0].buffer, word(count),
                     word(lists_there_ ? 1 : 0), word(batches), word(space_.row_cells())}});
}

void VoteTask::compute(DevicePiece& piece) const {
  constexpr std::size_t kPointBytes = sizeof(std::uint32_t);
  const auto own_angles =
      std::as_bytes(space_.angles().subspan(piece.items.begin, piece.items.size()));
  const StoragePtr table = shared_table(own_angles);
  const BufferView angles = piece.bring(*table, {0, own_angles.size()});
  piece.zero(*piece.outputs[0].buffer, writes(0, piece.items).size());
  const std::size_t all = expected_points();
  if (lists_there_) {
    DeviceBuffer& list = piece.scratch(scratch_bytes(piece.items));
    piece.zero(list, kPointBytes);
    piece.launch({.kernel = "hough_list",
                  .groups = space_.height(),
                  .arguments = {*piece.inputs[0].buffer, list, word(space_.width())}});
    return vote(piece, *angles.buffer, list, all);
  }
  for (std::size_t first = 0, most = piece.room() / kPointBytes; first < all; first += most) {
    const std::size_t count = std::min(most, all - first);
    vote(piece, *angles.buffer,
         *piece.bring(*inputs()[0], {first * kPointBytes, (first + count) * kPointBytes}).buffer,
         count);
  }
}

bool VoteTask::passes_known_answers(DeviceSlot& slot, const Program& program, Job& trial) const {
  // Far from the origin, a fused multiply-add or another rounding moves votes. The first task has
  // two batches; the second lists its own points, and has rows too long for group memory.
  return std::ranges::all_of(
      std::array{std::pair{17UL, 1.0}, std::pair{2UL, 0.1}}, [&](const auto& height_and_rho) {
        constexpr std::size_t kWidth = 2000;
        const auto [height, rho] = height_and_rho;
        const HoughSpace space(kWidth, height,
                               {.angles = 12, .rho = rho, .min_angle = 15, .max_angle = 60});
        const EdgeImage edges{.pixels = speckles(kWidth, height, 0.5, 1)};
        return VoteTask(space, edges, height == 2, trial).agrees_on(slot, program, trial);
      });
}

}  // namespace inspan
