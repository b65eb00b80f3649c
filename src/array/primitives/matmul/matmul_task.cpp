#include <fmt/core.h>

#include <algorithm>
#include <string>

#include "array/fused/dialect.h"
#include "array/fused/samples.h"
#include "array/primitives/launches.h"
#include "array/primitives/matmul/gemm.h"
#include "array/primitives/primitives.h"

namespace inspan::lazy {
namespace {

constexpr std::string_view kColumnSource =
#include "array/primitives/matmul/matvec.cl.inc"
    ;
constexpr std::string_view kSource =
#include "array/primitives/matmul/matmul.cl.inc"
    ;
constexpr double kSecondsPerProductByte = 0.006e-9;
constexpr std::size_t kColumnsPerRead = 6;  // Reading the left matrix takes as long as these.
constexpr double kGrainSeconds = 20e-6;
/// Each chunk packs the right matrix anew, which takes about as long as 20 rows do.
constexpr std::size_t kMinRows = 48;
constexpr std::size_t kMaxRows = 1536;
constexpr std::size_t kDeviceTile = 64;
constexpr std::size_t kColumnLanes = 16;  // As in matvec.cl.
constexpr std::size_t kColumnDepthInLaunch = kColumnLanes * kStepsInLaunch;

/// An item is a row of the output, counted through the batch.
class MatmulTask final : public Task {
 public:
  MatmulTask(const Matmul& product, int threads, std::vector<StoragePtr> inputs, StoragePtr output);

  [[nodiscard]] TaskLayout layout() override;
  [[nodiscard]] KernelSource kernel() const override { return {"matmul", source_}; }
  [[nodiscard]] bool passes_known_answers(DeviceSlot& slot, const Program& program,
                                          Job& trial) const override;
  [[nodiscard]] Range reads(std::size_t input, Range items) const override;
  [[nodiscard]] Range writes(std::size_t output, Range items) const override;
  [[nodiscard]] std::size_t scratch_bytes(Range items) const override {
    const bool carries = product_.columns == 1 && product_.depth > kColumnDepthInLaunch;
    return carries ? round_up(kColumnLanes * items.size(), 256) * size_of(product_.dtype) : 0;
  }
  void compute(const HostPiece& piece, Job& job) override;
  void compute(DevicePiece& piece) const override;

 private:
  Matmul product_;
  std::size_t threads_;
  // Strides, in elements.
  std::size_t left_row_;
  std::size_t left_depth_;
  std::size_t right_batch_;
  std::size_t right_depth_;
  std::size_t right_column_;
  std::string source_;
};

MatmulTask::MatmulTask(const Matmul& product, int threads, std::vector<StoragePtr> inputs,
                       StoragePtr output)
    : Task(std::move(inputs), std::move(output)),

      product_(product),
      threads_(static_cast<std::size_t>(threads)),
      left_row_(product.left_is_transposed ? 1 : product.depth),
      left_depth_(product.left_is_transposed ? product.rows : 1),
      right_batch_(product.right_is_shared ? 0 : product.depth * product.columns),
      right_depth_(product.right_is_transposed ? 1 : product.columns),
      right_column_(product.right_is_transposed ? product.depth : 1),
      source_(fmt::format("typedef {} Element;\n{}", c_type(product.dtype),
                          product.columns == 1 ? kColumnSource : kSource)) {}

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
  const std::size_t columns = product_.columns == 1 ? 1 : 66;
  const auto make = [&] {
    return MatmulTask(
        {product_.dtype, 1, 19, 18, columns, false, true, false}, 1,
        {sample_digits(product_.dtype, 19 * 18), sample_digits(product_.dtype, 18 * columns, 1)},
        std::make_shared<Storage>(19 * columns * size_of(product_.dtype)));
  };
  return agrees_with_cpu(make, slot, program, trial);
}

Range MatmulTask::reads(std::size_t input, Range items) const {
  const std::size_t bytes = product_.depth * size_of(product_.dtype);
  if (input == 0 && left_depth_ == 1) return {items.begin * bytes, items.end * bytes};
  if (input == 1 && right_batch_ == 0) return Task::reads(input, items);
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
    (product_.columns == 1 ? gemv : gemm)(
        {product_.dtype,
         {piece.inputs[0] + left * bytes, left_row_, left_depth_},
         {piece.inputs[1] + batch * right_batch_ * bytes, right_column_, right_depth_},
         piece.outputs[0] + writes(0, {item, item}).begin,
         rows,
         product_.depth,
         product_.columns},
        job);
    item += rows;
  }
}

void MatmulTask::compute(DevicePiece& piece) const {
  const std::size_t bytes = size_of(product_.dtype);
  const BufferView& left = piece.inputs[0];
  const BufferView& right = piece.inputs[1];
  if (product_.columns == 1) {
    const DeviceBuffer& carried = piece.scratch(scratch_bytes(piece.items));
    for (std::size_t near = 0; near < product_.depth; near += kColumnDepthInLaunch) {
      piece.launch(launch_of(
          "matvec", kColumnLanes * piece.items.size(), *left.buffer, left.origin(bytes), left_row_,
          left_depth_, *right.buffer, right.origin(bytes), right_batch_, *piece.outputs[0].buffer,
          piece.outputs[0].origin(bytes), piece.items.begin, piece.items.size(), product_.rows,
          product_.depth, near, std::min(near + kColumnDepthInLaunch, product_.depth), carried));
    }
    return;
  }
  const auto tile_of = [&](std::size_t item) {
    return item / product_.rows * ceil_div(product_.rows, kDeviceTile) +
           item % product_.rows / kDeviceTile;
  };
  const std::size_t first_tile = tile_of(piece.items.begin);
  const std::size_t groups =
      (tile_of(piece.items.end - 1) + 1 - first_tile) * ceil_div(product_.columns, kDeviceTile);
  for (std::size_t near = 0; near < product_.depth; near += kStepsInLaunch) {
    piece.launch(launch_of("matmul", 256 * groups, *left.buffer, left.origin(bytes), left_row_,
                           left_depth_, *right.buffer, right.origin(bytes), right_batch_,
                           right_depth_, right_column_, *piece.outputs[0].buffer,
                           piece.outputs[0].origin(bytes), piece.items.begin, piece.items.size(),
                           first_tile, product_.rows, product_.depth, product_.columns, near,
                           std::min(near + kStepsInLaunch, product_.depth)));
  }
}

}  // namespace

std::unique_ptr<Task> Matmul::task(std::vector<StoragePtr> inputs, OutputStorages outputs,
                                   const Job& job) const {
  return std::make_unique<MatmulTask>(*this, job.threads(), std::move(inputs),
                                      std::move(outputs[0]));
}

}  // namespace inspan::lazy
