#include <algorithm>
#include <atomic>

#include "array/cpu/moves.h"
#include "array/primitives/host_task.h"
#include "array/primitives/primitives.h"

namespace inspan::lazy {
namespace {

/// An item is a row of the output. Devices gather rows inside fused kernels instead.
class TakeRowsTask final : public HostTask {
 public:
  TakeRowsTask(const TakeRows& take, std::vector<StoragePtr> inputs, StoragePtr output)
      : HostTask(std::move(inputs), std::move(output)), take_(take) {}

  [[nodiscard]] TaskLayout layout() override {
    return with_traffic({.name = TakeRows::name(),
                         .items = output()->bytes() / take_.row_bytes,
                         .grain = ceil_div(256 << 10, take_.row_bytes),
                         .seconds_per_item = 0.05e-9 * static_cast<double>(take_.row_bytes),
                         .is_cpu_only = true});
  }

  [[nodiscard]] Range writes(std::size_t /*output*/, Range items) const override {
    return {items.begin * take_.row_bytes, items.end * take_.row_bytes};
  }

  void compute(const HostPiece& piece, Job& job) override {
    const Moves& moves = Moves::of(job.simd());
    const bool streams = output()->bytes() >= kStreamedBytes && take_.row_bytes >= 1024;
    const std::size_t count = inputs()[1]->bytes() / sizeof(std::size_t);
    const auto* indices = piece.input<std::size_t>(1);
    std::size_t slice = piece.items.begin / count;
    std::size_t at = piece.items.begin % count;
    for (std::size_t item = piece.items.begin; item < piece.items.end; ++item) {
      // Stays in bounds even if borrowed indices have been changed.
      const std::size_t row = slice * take_.rows + std::min(indices[at], take_.rows - 1);
      (streams ? moves.stream : moves.copy)(piece.outputs[0] + item * take_.row_bytes,
                                            piece.inputs[0] + row * take_.row_bytes,
                                            take_.row_bytes);
      at = at + 1 < count ? at + 1 : 0;
      slice += at == 0 ? 1 : 0;
    }
    if (streams) std::atomic_thread_fence(std::memory_order_seq_cst);
  }

 private:
  TakeRows take_;
};

}  // namespace

std::unique_ptr<Task> TakeRows::task(std::vector<StoragePtr> inputs, OutputStorages outputs,
                                     const Job& /*job*/) const {
  return std::make_unique<TakeRowsTask>(*this, std::move(inputs), std::move(outputs[0]));
}

}  // namespace inspan::lazy
