#include "structure/alignment/align_tasks.h"

#include <algorithm>

#include "structure/alignment/seeds.h"
#include "structure/synthetic.h"

namespace inspan {
namespace {

constexpr std::size_t kLanes = 32;  // Of a group, which is one subgroup.
constexpr std::size_t kCellsInWord = 16;
constexpr std::size_t kScratchBytes = 512 * kMebibyte;

std::int32_t whole(std::size_t value) {
  return static_cast<std::int32_t>(value);
}

/// The query's points as align.cl takes them.
StoragePtr query_by_lanes(const Refinement& refinement) {
  const std::size_t block = ceil_div(refinement.columns(), kLanes);
  std::vector<float> points(4 * block * kLanes);
  for (std::size_t column = 0; column < refinement.columns(); ++column)
    std::copy_n(&refinement.query[4 * column], 4,
                &points[4 * (column % block * kLanes + column / block)]);
  return shared_table(std::as_bytes(std::span(points)));
}

}  // namespace

KernelSource align_kernel() {
  return {"align/align.cl", "#pragma inspan group_size 32\n"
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
  piece.launch({"match_fragments", ceil_div(piece.items.size(), kLanes), kLanes, arguments});
}

TrialTask::TrialTask(const Refinement& refinement, StoragePtr targets,
                     std::span<const TrialRecord> trials)
    : AlignTask(query_by_lanes(refinement), std::move(targets), trials, sizeof(Pose)),
      refinement_(refinement),
      trials_(trials) {}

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

std::size_t TrialTask::trial_bytes(Range items) const {
  const auto rows = static_cast<std::size_t>(trials_[items.end - 1].points);
  const std::size_t block = ceil_div(refinement_.columns(), kLanes);
  const std::size_t turns = (rows + kLanes) * ceil_div(block, kCellsInWord);
  return sizeof(float) * kLanes * (block + turns + ceil_div(4 * rows, kLanes));
}

std::size_t TrialTask::scratch_bytes(Range items) const {
  const std::size_t each = trial_bytes(items);
  return each * std::min(items.size(), ceil_div(kScratchBytes, each));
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
  const std::size_t each = trial_bytes(piece.items);
  const std::size_t at_once = scratch_bytes(piece.items) / each;
  for (std::size_t first = piece.items.begin; first < piece.items.end; first += at_once) {
    std::vector<KernelArgument> arguments = arguments_for(piece, first, &scratch);
    arguments.insert(arguments.end(),
                     {static_cast<std::int64_t>(each / sizeof(float)), whole(refinement_.columns()),
                      refinement_.rounds, refinement_.steps});
    piece.launch({"refine_trials", std::min(at_once, piece.items.end - first), kLanes, arguments});
  }
}

}  // namespace inspan
