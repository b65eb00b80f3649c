#pragma once

#include <span>

#include "ops/trend/sums.h"
#include "schedule/tasks/task.h"

namespace inspan {

KernelSource sums_kernel();

/// Each item gives a record of doubles, which ends with its count and its weighted squares.
class SumTask : public Task {
 public:
  [[nodiscard]] std::size_t record_size() const { return record_size_; }
  std::span<const double> records(Job& job);

  [[nodiscard]] KernelSource kernel() const final { return sums_kernel(); }
  [[nodiscard]] bool passes_known_answers(DeviceSlot& slot, const Program& program,
                                          Job& trial) const final;
  [[nodiscard]] Range writes(std::size_t output, Range items) const final;
  [[nodiscard]] std::size_t scratch_bytes(Range items) const final;
  using Task::compute;
  void compute(DevicePiece& piece) const final;

 protected:
  SumTask(std::vector<StoragePtr> inputs, std::size_t items, std::size_t record_size,
          std::size_t parts);

  [[nodiscard]] std::size_t items() const { return items_; }
  /// That a device makes each record in.
  [[nodiscard]] std::size_t parts() const { return parts_; }

 private:
  virtual void launch_parts(DevicePiece& piece, const DeviceBuffer& records) const = 0;

  std::size_t items_;
  std::size_t record_size_;
  std::size_t parts_;
};

/// What the rows of a grid share for a run of its columns.
struct ColumnTable {
  ColumnTable(const Grid& grid, Interval axis, Range run, std::size_t max_degree, SimdTarget simd);

  Range columns;
  std::size_t degree;
  std::shared_ptr<const MultiDoubleMatrix> powers;  ///< A row for each column, to twice the degree.
  StoragePtr storage;                               ///< Of `powers`.
  MultiDoubleMatrix tile_sums;                      ///< Of `powers`: for each tile, then for all.
  /// If the columns are mirrored: the even and the odd powers of the left half, up to the degree.
  std::vector<MultiDoubleMatrix> halves;
};

/// An item is a row of a strip. Its record has the sums of w T_k, then those of w z T_k.
class RowSums final : public SumTask {
 public:
  RowSums(const Batch& strip, const ColumnTable& table, double base);

  [[nodiscard]] TaskLayout layout() override;
  [[nodiscard]] Range reads(std::size_t input, Range items) const override;
  void compute(const HostPiece& piece, Job& job) override;

 private:
  void launch_parts(DevicePiece& piece, const DeviceBuffer& records) const override;
  [[nodiscard]] Cells cells(std::size_t row, Range part) const;
  void add_tile(Range rows, Range part, double* records, double* work, SimdTarget simd) const;
  /// Does nothing, and says so, if a cell is missing.
  bool add_mirrored(Range rows, double* records, double* work, SimdTarget simd) const;

  const Batch& strip_;
  const ColumnTable& table_;
  double base_;
};

/// An item is a run of points. Its record has Sums::weights, then Sums::heights.
class PointSums final : public SumTask {
 public:
  PointSums(const Array& points, Interval x, Interval y, double base, Degrees degrees);

  [[nodiscard]] TaskLayout layout() override;
  [[nodiscard]] Range reads(std::size_t input, Range items) const override;
  void compute(const HostPiece& piece, Job& job) override;

 private:
  void launch_parts(DevicePiece& piece, const DeviceBuffer& records) const override;
  [[nodiscard]] Range points_of(Range items) const;

  std::size_t count_;
  Interval x_;
  Interval y_;
  double base_;
  Degrees degrees_;
};

}  // namespace inspan
