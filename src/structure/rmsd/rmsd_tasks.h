#pragma once

#include "schedule/tasks/task.h"
#include "structure/rmsd/frames.h"

namespace inspan {

KernelSource rmsd_kernel();

/// The tiles of 16 x 16 pairs of a matrix, row by row. Of a symmetric one, only the lower half.
struct Tiling {
  Tiling(const Frames& frames, Range row_frames, Range column_frames, Job& job);

  [[nodiscard]] bool is_symmetric() const { return rows == columns; }
  [[nodiscard]] std::size_t tiles() const;
  /// In blocks.
  [[nodiscard]] std::pair<std::size_t, std::size_t> row_and_column(std::size_t tile) const;

  Range rows;
  Range columns;
  std::size_t atoms;
  std::size_t block_size;
  std::size_t first_column_block;
  Buffer<float> blocks;
  StoragePtr storage;  ///< Of `blocks`.
};

/// Each item gives equally many floats: RMSDs, or -1 where float32 is not enough.
class RmsdTask : public Task {
 public:
  std::span<float> results();

  [[nodiscard]] KernelSource kernel() const final { return rmsd_kernel(); }
  [[nodiscard]] bool passes_known_answers(DeviceSlot& slot, const Program& program,
                                          Job& trial) const final;
  [[nodiscard]] Range writes(std::size_t output, Range items) const final;

 protected:
  RmsdTask(std::vector<StoragePtr> inputs, std::size_t items, std::size_t floats_per_item);

 private:
  std::size_t item_bytes_;
};

/// An item is a tile.
class TileTask final : public RmsdTask {
 public:
  TileTask(const Tiling& tiling, Range tiles);

  [[nodiscard]] TaskLayout layout() override;
  void compute(const HostPiece& piece, Job& job) override;
  void compute(DevicePiece& piece) const override;

 private:
  const Tiling& tiling_;
  Range tiles_;
};

/// An item is a pair.
class PairTask final : public RmsdTask {
 public:
  PairTask(const Frames& frames, std::span<const FramePair> pairs);

  [[nodiscard]] TaskLayout layout() override;
  [[nodiscard]] Range reads(std::size_t input, Range items) const override;
  void compute(const HostPiece& piece, Job& job) override;
  void compute(DevicePiece& piece) const override;

 private:
  std::size_t atoms_;
  std::size_t count_;
};

}  // namespace inspan
