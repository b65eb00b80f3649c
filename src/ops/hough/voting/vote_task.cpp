#include "ops/hough/voting/vote_task.h"

#include <algorithm>
#include <array>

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

VoteTask::VoteTask(const HoughSpace& space, const Voters& voters)
    : Task({storage_over(std::as_bytes(voters.by_rows.all()))},
           std::make_shared<Storage>(space.angles().size() * space.row_cells() *
                                     sizeof(std::int32_t))),
      space_(space),
      voters_(voters) {
  send_output_to_host();
}

std::span<const std::int32_t> VoteTask::votes() const {
  return {reinterpret_cast<const std::int32_t*>(output()->write()),
          output()->bytes() / sizeof(std::int32_t)};
}

TaskLayout VoteTask::layout() {
  return with_traffic({
      .name = "vote",
      .items = space_.angles().size(),
      .grain = voters_.group,
      .seconds_per_item = kSecondsPerVote * static_cast<double>(point_count()) +
                          kSecondsPerCell * static_cast<double>(space_.row_cells()),
      .counts_from_piece = true,
  });
}

/// A piece brings the points itself, as many at a time as there is room for.
Range VoteTask::reads(std::size_t /*input*/, Range /*items*/) const {
  return {};
}

Range VoteTask::writes(std::size_t /*output*/, Range items) const {
  const std::size_t row_bytes = space_.row_cells() * sizeof(std::int32_t);
  return {items.begin * row_bytes, items.end * row_bytes};
}

void VoteTask::compute(const HostPiece& piece, Job& job) {
  auto* votes = reinterpret_cast<std::int32_t*>(piece.outputs[0]);
  for (std::size_t first = piece.items.begin; first < piece.items.end; first += voters_.group) {
    const auto angles =
        space_.angles().subspan(first, std::min(voters_.group, piece.items.end - first));
    const std::span rows(votes + first * space_.row_cells(), angles.size() * space_.row_cells());
    const auto plan = plan_strips(space_, angles, voters_.lanes, point_count());
    const PointBands& bands =
        plan && plan->of == PointBands::Of::columns ? voters_.by_columns : voters_.by_rows;
    if (plan && bands.bands() > 0) {
      vote_in_strips(*plan, bands, angles, rows, job);
    } else {
      vote_singly(voters_.by_rows.all(), angles, rows, job);
    }
  }
}

void VoteTask::compute(DevicePiece& piece) const {
  // A batch outweighs clearing and adding its row, yet leaves a GPU thousands of groups.
  constexpr std::size_t kBatchPoints = 16384;
  constexpr std::size_t kMaxGroups = std::size_t{1} << 20;
  constexpr std::size_t kPointBytes = sizeof(std::uint32_t);
  const auto word = [](std::size_t value) { return static_cast<std::uint32_t>(value); };
  const auto own_angles =
      std::as_bytes(space_.angles().subspan(piece.items.begin, piece.items.size()));
  const StoragePtr table = shared_table(own_angles);
  const BufferView angles = piece.bring(*table, {0, own_angles.size()});
  piece.zero(*piece.outputs[0].buffer, writes(0, piece.items).size());
  for (std::size_t first = 0, most = piece.room() / kPointBytes; first < point_count();
       first += most) {
    const std::size_t count = std::min(most, point_count() - first);
    const BufferView points =
        piece.bring(*inputs()[0], {first * kPointBytes, (first + count) * kPointBytes});
    const std::size_t batch =
        std::max(kBatchPoints, ceil_div(count, kMaxGroups / piece.items.size()));
    const std::size_t batches = ceil_div(count, batch);
    piece.launch(
        {.kernel = "hough_vote",
         .groups = piece.items.size() * batches,
         .arguments = {*angles.buffer, *points.buffer, *piece.outputs[0].buffer, word(count),
                       word(batch), word(batches), word(space_.row_cells())}});
  }
}

bool VoteTask::passes_known_answers(DeviceSlot& slot, const Program& program, Job& trial) const {
  // Far from the origin, a fused multiply-add or another rounding moves votes. The first task has
  // two batches; the second has rows too long for group memory.
  return std::ranges::all_of(
      std::array{std::pair{17UL, 1.0}, std::pair{2UL, 0.1}}, [&](const auto& height_and_rho) {
        constexpr std::size_t kWidth = 2000;
        const auto [height, rho] = height_and_rho;
        const HoughSpace space(kWidth, height,
                               {.angles = 12, .rho = rho, .min_angle = 15, .max_angle = 60});
        const Voters voters(space, {.pixels = speckles(kWidth, height, 0.5, 1)}, trial);
        return VoteTask(space, voters).agrees_on(slot, program, trial);
      });
}

}  // namespace inspan
