#include <algorithm>
#include <string>

#include "array/fused/samples.h"
#include "array/primitives/launches.h"
#include "array/primitives/matmul/device_product.h"
#include "array/primitives/matmul/gemm.h"
#include "array/primitives/primitives.h"

namespace inspan::lazy {
namespace {

constexpr double kSecondsPerProductByte = 0.006e-9;
constexpr std::size_t kColumnsPerRead = 6;  // Reading the left matrix takes as long as these.
constexpr double kGrainSeconds = 20e-6;
/// Each chunk packs the right matrix anew, which takes about as long as 20 rows do.
constexpr std::size_t kMinRows = 48;
constexpr std::size_t kMaxRows = 1536;

/// An item is a row of the output, counted through the batch.
class MatmulTask final : public Task {
 public:
  MatmulTask(const Matmul& product, const DeviceProduct& on_device, int threads,
             std::vector<StoragePtr> inputs, StoragePtr output);

  [[nodiscard]] TaskLayout layout() override;
  [[nodiscard]] KernelSource kernel() const override {
    return {"matmul", source_.get([&] { return on_device_.source(); })};
  }
  [[nodiscard]] bool passes_known_answers(DeviceSlot& slot, const Program& program,
                                          Job& trial) const override;
  [[nodiscard]] Range reads(std::size_t input, Range items) const override;
  [[nodiscard]] Range writes(std::size_t output, Range items) const override;
  [[nodiscard]] std::size_t scratch_bytes(Range items) const override {
    return on_device_.scratch_bytes(items);
  }
  void compute(const HostPiece& piece, Job& job) override;
  void compute(DevicePiece& piece) const override { on_device_.launch(piece); }

 private:
  Matmul product_;
  DeviceProduct on_device_;
  std::size_t threads_;
  // Strides, in elements.
  std::size_t left_row_;
  std::size_t left_depth_;
  std::size_t right_depth_;
  std::size_t right_column_;
  LazySource source_;
};

MatmulTask::MatmulTask(const Matmul& product, const DeviceProduct& on_device, int threads,
                       std::vector<StoragePtr> inputs, StoragePtr output)
    : Task(std::move(inputs), std::move(output)),
      product_(product),
      on_device_(on_device),
      threads_(static_cast<std::size_t>(threads)),
      left_row_(product.left_is_transposed ? 1 : product.depth),
      left_depth_(product.left_is_transposed ? product.rows : 1),
      right_depth_(product.right_is_transposed ? 1 : product.columns),
      right_column_(product.right_is_transposed ? product.depth : 1) {}

TaskLayout MatmulTask::layout() {
  const std::size_t items = product_.batch * product_.rows;
  const double seconds =
      kSecondsPerProductByte *
      static_cast<double>(product_.depth * std::max(product_.columns, kColumnsPerRead) *
                          size_of(product_.dtype));
  const std::size_t chunks = round_up(ceil_div(items, kMaxRows), threads_);
  const std::size_t rows = round_up(std::max(kMinRows, ceil_div(items, chunks)), kGemmRows);
  return with_traffic({.name = "matmul",
                       .items = items,
                       .grain = std::max(std::min(rows, product_.rows),
                                         static_cast<std::size_t>(kGrainSeconds / seconds)),
                       .seconds_per_item = seconds,
                       .needs_float64 = product_.dtype == DType::float64,
                       .kernel_is_generated = true});
}

bool MatmulTask::passes_known_answers(DeviceSlot& slot, const Program& program, Job& trial) const {
  Matmul small = product_;
  small.batch = 1;
  small.rows = 19;
  small.depth = 18;
  small.columns = std::min<std::size_t>(product_.columns, 66);
  // Too many digits for TF32, and few enough that no sum rounds.
  const auto wide = [](std::size_t at) { return 4096 + scrambled(at, 7); };
  return MatmulTask(small, on_device_.for_trial(small), 1,
                    {sample_storage(small.dtype, small.rows * small.depth, wide),
                     sample_digits(small.dtype, small.depth * small.columns, 1)},
                    std::make_shared<Storage>(small.rows * small.columns * size_of(small.dtype)))
      .agrees_on(slot, program, trial);
}

Range MatmulTask::reads(std::size_t input, Range items) const {
  const std::size_t bytes = product_.depth * size_of(product_.dtype);
  if (input == 0 && left_depth_ == 1) return {items.begin * bytes, items.end * bytes};
  if (input == 1 && product_.right_batch() == 0) return Task::reads(input, items);
  const std::size_t matrix = bytes * (input == 0 ? product_.rows : product_.columns);
  return {items.begin / product_.rows * matrix, ceil_div(items.end, product_.rows) * matrix};
}

Range MatmulTask::writes(std::size_t /*output*/, Range items) const {
  const std::size_t bytes = product_.columns * size_of(product_.dtype);
  return {items.begin * bytes, items.end * bytes};
}

void MatmulTask::compute(const HostPiece& piece, Job& job) {
  const std::size_t bytes = size_of(product_.dtype);
  for (std::size_t item = piece.items.begin; item < piece.items.end;) {
    const std::size_t batch = item / product_.rows;
    const std::size_t row = item % product_.rows;
    const std::size_t rows = std::min(product_.rows - row, piece.items.end - item);
    const std::size_t left = batch * product_.rows * product_.depth + row * left_row_;
    const Gemm first{
        product_.dtype,
        {piece.inputs[0] + left * bytes, left_row_, left_depth_},
        {piece.inputs[1] + batch * product_.right_batch() * bytes, right_column_, right_depth_},
        piece.outputs[0] + writes(0, {item, item}).begin,
        rows,
        product_.depth,
        product_.columns};
    if (product_.columns == 1 && left_depth_ > 1 && product_.rows * bytes <= kNarrowBytes) {
      // As its transpose: one row, times narrow ones.
      narrow_products({first.dtype,
                       {first.right.first, 0, 1},
                       {first.left.first, 1, left_depth_},
                       first.output,
                       1,
                       first.depth,
                       rows},
                      1, 0, 0, job);
    } else if (product_.columns == 1) {
      gemv(first, job);
    } else if (right_column_ == 1 && product_.columns * bytes <= kNarrowBytes) {
      const std::size_t products = rows == product_.rows ? (piece.items.end - item) / rows : 1;
      narrow_products(first, products, product_.rows * product_.depth * bytes,
                      product_.right_batch() * bytes, job);
      item += (products - 1) * rows;
    } else {
      gemm(first, job);
    }
    item += rows;
  }
}

}  // namespace

std::unique_ptr<Task> Matmul::task(std::vector<StoragePtr> inputs, OutputStorages outputs,
                                   const Job& job) const {
  return std::make_unique<MatmulTask>(*this, DeviceProduct(*this), job.threads(), std::move(inputs),
                                      std::move(outputs[0]));
}

}  // namespace inspan::lazy
