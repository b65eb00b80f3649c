#pragma once

#include <span>

#include "ops/trend/sums.h"
#include "schedule/stored_task.h"

namespace inspan {

KernelSource sums_kernel();

/// Each item gives a record of doubles, which ends with its count and its weighted squares.
class SumTask : public StoredTask {
 public:
  [[nodiscard]] std::size_t record_size() const { return record_size_; }
  std::span<const double> records(Job& job);

  [[nodiscard]] KernelSource kernel() const final { return sums_kernel(); }
  [[nodiscard]] bool passes_known_answers(DeviceSlot& slot, const Program& program,
                                          Job& trial) const final;
  [[nodiscard]] Range writes(Range items) const final;

 protected:
  SumTask(std::vector<StoragePtr> inputs, std::size_t items, std::size_t record_size);

  [[nodiscard]] std::size_t items() const { return items_; }
  [[nodiscard]] std::int64_t first_record(const DevicePiece& piece) const;

 private:
  std::size_t items_;
  std::size_t record_size_;
};

/// An item is a row of a strip. Its record has the sums of w T_k, then those of w z T_k.
class RowSums final : public SumTask {
 public:
  RowSums(const Batch& strip, Range columns, Axis axis, double base, std::size_t degree,
          SimdTarget simd);

  [[nodiscard]] TaskLayout layout() override;
  [[nodiscard]] Range reads(std::size_t input, Range items) const override;
  void compute(const HostPiece& piece, Job& job) override;
  void compute(DevicePiece& piece) const override;

 private:
  RowSums(const Batch& strip, Range columns, double base, std::size_t degree,
          const std::shared_ptr<const WideMatrix>& table);
  void add_tile(Range rows, Range part, double* records, double* work, Job& job) const;

  const Batch& strip_;
  Range columns_;
  double base_;
  std::size_t degree_;
  std::shared_ptr<const WideMatrix> table_;  // A row for each column.
  std::vector<double> full_sums_;            // Of the table, for each tile's columns.
};

/// An item is a run of points. Its record has Sums::weights, then Sums::heights.
class PointSums final : public SumTask {
 public:
  PointSums(const Array& points, Axis x, Axis y, double base, Degrees degrees);

  [[nodiscard]] TaskLayout layout() override;
  [[nodiscard]] Range reads(std::size_t input, Range items) const override;
  void compute(const HostPiece& piece, Job& job) override;
  void compute(DevicePiece& piece) const override;

 private:
  [[nodiscard]] Range points_of(Range items) const;

  std::size_t count_;
  Axis x_;
  Axis y_;
  double base_;
  Degrees degrees_;
};

}  // namespace inspan
