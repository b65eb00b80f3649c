#include "structure/alignment/align_tasks.h"

#include <algorithm>

#include "structure/alignment/seeds.h"
#include "structure/synthetic.h"

namespace inspan {
namespace {

constexpr std::size_t kGroupItems = 32;  // SPACING in lanes.cl.
constexpr std::size_t kScratchBytes = 256 * kMebibyte;

std::int32_t whole(std::size_t value) {
  return static_cast<std::int32_t>(value);
}

}  // namespace

KernelSource align_kernel() {
  return {
      "align/align.cl",
#include "structure/lanes.cl.inc"
// Each part uses those before it.
#include "structure/eigenvalue.cl.inc"
//
#include "structure/alignment/trials.cl.inc"
//
#include "structure/alignment/align.cl.inc"
  };
}

Range AlignTask::reads(std::size_t input, Range items) const {
  if (input < 2) return Task::reads(input, items);
  return {items.begin * record_bytes_, items.end * record_bytes_};
}

Range AlignTask::writes(std::size_t /*output*/, Range items) const {
  return {items.begin * result_bytes_, items.end * result_bytes_};
}

std::vector<KernelArgument> AlignTask::arguments_for(const DevicePiece& piece, std::size_t item,
                                                     const DeviceBuffer* between) const {
  std::vector<KernelArgument> arguments = {*piece.inputs[0].buffer, *piece.inputs[1].buffer,
                                           *piece.inputs[2].buffer, *piece.outputs[0].buffer};
  if (between != nullptr) arguments.emplace_back(*between);
  arguments.emplace_back(piece.inputs[2].index_of(item * record_bytes_ / 4, 4));
  arguments.emplace_back(piece.outputs[0].index_of(item * result_bytes_ / 4, 4));
  return arguments;
}

bool AlignTask::passes_known_answers(DeviceSlot& slot, const Program& program, Job& trial) const {
  const std::vector<Vector3> chain = synthetic_chain(35, 1);
  const std::vector<float> query = with_squares(chain);
  const std::vector<float> targets = flattened(synthetic_chain(12, 1));
  const std::vector<float> fragments = fragments_of(chain, 1, 7);
  const std::vector<std::uint32_t> starts = {0, 2};
  const Pose pose = pose_of({.translation = {1, 2, 0.5}});
  const std::vector<TrialRecord> records = {{pose, 4, 30, 9, 3, 5}, {pose, 4, 30, 9, 0, 12}};
  const StoragePtr storage = storage_over(std::as_bytes(std::span(targets)));
  FragmentTask matching({fragments, targets, 1, 2}, storage, starts);
  TrialTask refining({query, targets, 2, 2}, storage, records);
  return std::ranges::all_of(std::array<AlignTask*, 2>{&matching, &refining}, [&](AlignTask* task) {
    const std::vector<std::byte> expected = task->answer_on_cpu(trial);
    return expected == task->answer_on(slot, program, trial);
  });
}

TaskLayout FragmentTask::layout() {
  const std::size_t fragments = search_.fragments.size() / kFragmentFloats;
  return with_traffic({
      .name = "seeds",
      .items = starts_.size(),
      .grain = kMostLanes,
      .seconds_per_item = 20e-9 + 4e-9 * static_cast<double>(fragments),
  });
}

void FragmentTask::compute(const HostPiece& piece, Job& job) {
  match_fragments(
      search_, starts_.subspan(piece.items.begin, piece.items.size()),
      reinterpret_cast<FragmentMatch*>(piece.outputs[0]) + piece.items.begin * search_.zones,
      job.simd());
}

void FragmentTask::compute(DevicePiece& piece) const {
  std::vector<KernelArgument> arguments = arguments_for(piece, piece.items.begin, nullptr);
  arguments.insert(arguments.end(), {static_cast<std::uint32_t>(piece.items.size()),
                                     whole(search_.fragments.size() / kFragmentFloats),
                                     whole(search_.zones), whole(search_.step)});
  piece.launch(
      {"match_fragments", ceil_div(piece.items.size(), kGroupItems), kGroupItems, arguments});
}

TaskLayout TrialTask::layout() {
  double rows = 0;
  for (const TrialRecord& trial : trials_) rows += trial.points;
  const double row_seconds = 0.12e-9 * static_cast<double>(refinement_.columns()) + 6e-9;
  return with_traffic({
      .name = "refine",
      .items = trials_.size(),
      .grain = kMostLanes,
      .seconds_per_item =
          refinement_.rounds * row_seconds * rows / static_cast<double>(trials_.size()),
  });
}

std::size_t TrialTask::max_rows(Range items) const {
  return static_cast<std::size_t>(trials_[items.end - 1].points);
}

std::size_t TrialTask::group_bytes(Range items) const {
  return kGroupItems * sizeof(float) * refinement_.scratch_floats(max_rows(items));
}

std::size_t TrialTask::scratch_bytes(Range items) const {
  const std::size_t each = group_bytes(items);
  return each * std::min(ceil_div(items.size(), kGroupItems), ceil_div(kScratchBytes, each));
}

void TrialTask::compute(const HostPiece& piece, Job& job) {
  for (std::size_t first = piece.items.begin; first < piece.items.end; first += kMostLanes) {
    job.checkpoint();
    refine_trials(refinement_,
                  trials_.subspan(first, std::min(kMostLanes, piece.items.end - first)),
                  reinterpret_cast<Pose*>(piece.outputs[0]) + first, nullptr, job.simd());
  }
}

void TrialTask::compute(DevicePiece& piece) const {
  const DeviceBuffer& scratch = piece.scratch(scratch_bytes(piece.items));
  const std::size_t rows = max_rows(piece.items);
  const std::size_t at_once = scratch_bytes(piece.items) / group_bytes(piece.items) * kGroupItems;
  for (std::size_t first = piece.items.begin; first < piece.items.end; first += at_once) {
    const std::size_t count = std::min(at_once, piece.items.end - first);
    std::vector<KernelArgument> arguments = arguments_for(piece, first, &scratch);
    arguments.insert(arguments.end(),
                     {static_cast<std::int64_t>(refinement_.scratch_floats(rows)),
                      static_cast<std::uint32_t>(count), whole(refinement_.columns()), whole(rows),
                      refinement_.rounds, refinement_.steps});
    piece.launch({"refine_trials", ceil_div(count, kGroupItems), kGroupItems, arguments});
  }
}

}  // namespace inspan
