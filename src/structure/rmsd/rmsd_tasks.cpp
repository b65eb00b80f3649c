#include "structure/rmsd/rmsd_tasks.h"

#include <bit>

#include "structure/synthetic.h"

namespace inspan {
namespace {

bool agrees(RmsdTask& task, DeviceSlot& slot, const Program& program, Job& trial) {
  const std::vector<float> expected = as_vector<float>(task.answer_on_cpu(trial));
  return std::ranges::equal(expected, as_vector<float>(task.answer_on(slot, program, trial)),
                            [](float one, float other) { return std::abs(one - other) < 1e-3F; });
}

}  // namespace

KernelSource rmsd_kernel() {
  return {
      "rmsd/rmsd.cl",
#include "structure/lanes.cl.inc"
// Each part uses those before it.
#include "structure/eigenvalue.cl.inc"
//
#include "structure/rmsd/solve.cl.inc"
//
#include "structure/rmsd/rmsd.cl.inc"
  };
}

Tiling::Tiling(const Frames& frames, Range row_frames, Range column_frames, Job& job)
    : rows(row_frames),
      columns(column_frames),
      atoms(frames.atoms()),
      block_size(frames.block_size()),
      first_column_block(is_symmetric() ? 0 : ceil_div(rows.size(), kBlockFrames)),
      blocks(frames.in_blocks({rows, is_symmetric() ? Range() : columns}, job)),
      storage(storage_over(std::as_bytes(blocks.span()))) {}

std::size_t Tiling::tiles() const {
  const std::size_t high = ceil_div(rows.size(), kBlockFrames);
  return is_symmetric() ? high * (high + 1) / 2 : high * ceil_div(columns.size(), kBlockFrames);
}

std::pair<std::size_t, std::size_t> Tiling::row_and_column(std::size_t tile) const {
  const std::size_t wide = ceil_div(columns.size(), kBlockFrames);
  if (!is_symmetric()) return {tile / wide, tile % wide};
  auto row = static_cast<std::size_t>(std::sqrt(2 * static_cast<double>(tile)));
  while (row * (row + 1) / 2 > tile) --row;
  return {row, tile - row * (row + 1) / 2};
}

RmsdTask::RmsdTask(std::vector<StoragePtr> inputs, std::size_t items, std::size_t floats_per_item)
    : Task(std::move(inputs), std::make_shared<Storage>(items * floats_per_item * sizeof(float))),
      item_bytes_(floats_per_item * sizeof(float)) {
  send_output_to_host();
}

std::span<float> RmsdTask::results() {
  return {reinterpret_cast<float*>(output()->write()), output()->bytes() / sizeof(float)};
}

Range RmsdTask::writes(std::size_t /*output*/, Range items) const {
  return {items.begin * item_bytes_, items.end * item_bytes_};
}

bool RmsdTask::passes_known_answers(DeviceSlot& slot, const Program& program, Job& trial) const {
  const EnsemblePtr ensemble = synthetic_ensemble(18, 67).source().open(trial);
  const ChosenAtoms atoms(*ensemble, Selection("all"), {0, ensemble->frames});
  const Frames frames({{atoms, atoms.frames()}}, trial);
  const Tiling half(frames, {0, 18}, {0, 18}, trial);
  const Tiling whole(frames, {0, 2}, {2, 5}, trial);
  const std::vector<FramePair> list = {{0, 1}, {17, 3}, {4, 4}};
  TileTask symmetric(half, {1, 2});
  TileTask rectangle(whole, {0, 1});
  PairTask pairs(frames, list);
  return agrees(symmetric, slot, program, trial) && agrees(rectangle, slot, program, trial) &&
         agrees(pairs, slot, program, trial);
}

TileTask::TileTask(const Tiling& tiling, Range tiles)
    : RmsdTask({tiling.storage}, tiles.size(), kTilePairs), tiling_(tiling), tiles_(tiles) {}

TaskLayout TileTask::layout() {
  return with_traffic({
      .name = "rmsd tiles",
      .items = tiles_.size(),
      .seconds_per_item = kTilePairs * (2e-9 + 0.08e-9 * static_cast<double>(tiling_.atoms)),
  });
}

void TileTask::compute(const HostPiece& piece, Job& job) {
  const auto* blocks = piece.input<float>(0);
  for (std::size_t item = piece.items.begin; item < piece.items.end; ++item) {
    const auto [row, column] = tiling_.row_and_column(tiles_.begin + item);
    fill_tile(blocks + row * tiling_.block_size,
              blocks + (tiling_.first_column_block + column) * tiling_.block_size, tiling_.atoms,
              reinterpret_cast<float*>(piece.outputs[0]) + item * kTilePairs, job.simd());
  }
}

void TileTask::compute(DevicePiece& piece) const {
  const std::size_t wide =
      tiling_.is_symmetric() ? 0 : ceil_div(tiling_.columns.size(), kBlockFrames);
  piece.launch({
      .kernel = "rmsd_tiles",
      .groups = piece.items.size(),
      .arguments = {*piece.inputs[0].buffer, *piece.outputs[0].buffer,
                    static_cast<std::int64_t>(tiles_.begin + piece.items.begin),
                    piece.outputs[0].index_of(piece.items.begin * kTilePairs, sizeof(float)),
                    static_cast<std::int64_t>(wide),
                    static_cast<std::int64_t>(tiling_.first_column_block),
                    static_cast<std::uint32_t>(tiling_.atoms), noise_for(tiling_.atoms)},
  });
}

PairTask::PairTask(const Frames& frames, std::span<const FramePair> pairs)
    : RmsdTask({storage_over(std::as_bytes(frames.numbers())),
                storage_over(std::as_bytes(frames.squares())), storage_over(std::as_bytes(pairs))},
               pairs.size(), 1),
      atoms_(frames.atoms()),
      count_(pairs.size()) {}

TaskLayout PairTask::layout() {
  return with_traffic({
      .name = "rmsd pairs",
      .items = count_,
      .grain = std::clamp<std::size_t>(std::bit_floor(16384 / atoms_), 1, kTilePairs),
      .seconds_per_item = 12e-9 + 0.4e-9 * static_cast<double>(atoms_),
  });
}

Range PairTask::reads(std::size_t input, Range items) const {
  if (input < 2) return Task::reads(input, items);
  return {items.begin * sizeof(FramePair), items.end * sizeof(FramePair)};
}

void PairTask::compute(const HostPiece& piece, Job& job) {
  fill_pairs(piece.input<float>(0), piece.input<float>(1), atoms_,
             {piece.input<FramePair>(2) + piece.items.begin, piece.items.size()},
             reinterpret_cast<float*>(piece.outputs[0]) + piece.items.begin, job.simd());
}

void PairTask::compute(DevicePiece& piece) const {
  constexpr std::size_t kSlots = 256;  // SLOTS in rmsd.cl.
  const std::size_t team = std::min<std::size_t>(std::bit_floor(ceil_div(atoms_, 4)), 32);
  piece.launch({
      .kernel = "rmsd_pairs",
      .groups = ceil_div(piece.items.size(), kSlots / team),
      .arguments = {*piece.inputs[0].buffer, *piece.inputs[1].buffer, *piece.inputs[2].buffer,
                    *piece.outputs[0].buffer, piece.inputs[2].index_of(2 * piece.items.begin, 4),
                    piece.outputs[0].index_of(piece.items.begin, sizeof(float)),
                    static_cast<std::int64_t>(piece.items.size()),
                    static_cast<std::uint32_t>(atoms_),
                    static_cast<std::uint32_t>(stride_for(atoms_)),
                    static_cast<std::uint32_t>(team), noise_for(atoms_)},
  });
}

}  // namespace inspan
