#include <bit>

#include "array/fused/samples.h"
#include "array/primitives/fft/device_transform.h"
#include "array/primitives/fft/host_transform.h"
#include "array/primitives/launches.h"

namespace inspan::lazy {
namespace {

constexpr std::size_t kLongestAtOnce = 1 << 21;  // Up to a tenth of a second.
/// Of a call of the library, unless its lines are longer. Those that share a vector go together.
constexpr std::size_t kPointsInCall = 1 << 15;
constexpr std::size_t kLinesTogether = 8;

/// An item is a place on the outer axis.
class FftTask final : public Task {
 public:
  FftTask(const Fft& fft, StoragePtr input, StoragePtr output)
      : Task({std::move(input)}, std::move(output)), fft_(fft) {}

  [[nodiscard]] TaskLayout layout() override {
    const std::size_t points = fft_.length * fft_.inner;
    return with_traffic(
        {.name = "fft",
         .items = inputs()[0]->bytes() / reads(0, {0, 1}).size(),
         .grain = fft_.inner == 1 ? lines_in_call() : ceil_div(kPointsInCall, points),
         .seconds_per_item = 0.5e-9 * static_cast<double>(points * std::bit_width(fft_.length)),
         .needs_float64 = fft_.dtype == DType::float64,
         .kernel_is_generated = true});
  }

  [[nodiscard]] KernelSource kernel() const override {
    return {"fft", source_.get([&] { return transform_source(fft_.dtype); })};
  }

  [[nodiscard]] bool passes_known_answers(DeviceSlot& slot, const Program& program,
                                          Job& trial) const override {
    using enum Fft::Form;
    // 17 is padded.
    const std::array trials = {Fft{real_to_whole, false, fft_.dtype, 48},
                               Fft{complex, true, fft_.dtype, 17, 1, 0.125},
                               Fft{real_to_half, false, fft_.dtype, 17, 3},
                               Fft{half_to_real, true, fft_.dtype, 12, 2, 0.125}};
    return std::ranges::all_of(trials, [&](const Fft& fft) {
      const std::size_t lines = 2 * fft.inner;
      FftTask task(fft, sample_digits(fft.dtype, lines * fft.inputs() * (fft.takes_real() ? 1 : 2)),
                   std::make_shared<Storage>(lines * fft.outputs() * fft.output_bytes()));
      return fft.dtype == DType::float32 ? is_near_cpu(task, 1e-3F, slot, program, trial)
                                         : is_near_cpu(task, 1e-11, slot, program, trial);
    });
  }

  [[nodiscard]] Range reads(std::size_t /*input*/, Range items) const override {
    const std::size_t bytes = fft_.inputs() * fft_.inner * fft_.input_bytes();
    return {items.begin * bytes, items.end * bytes};
  }
  [[nodiscard]] Range writes(std::size_t /*output*/, Range items) const override {
    const std::size_t bytes = fft_.outputs() * fft_.inner * fft_.output_bytes();
    return {items.begin * bytes, items.end * bytes};
  }
  [[nodiscard]] std::size_t scratch_bytes(Range items) const override {
    return transform_scratch_bytes(fft_, items.size() * fft_.inner);
  }

  void compute(const HostPiece& piece, Job& job) override {
    const auto run = [&](Range items, Range columns) {
      job.checkpoint();
      const auto call =
          [fft = fft_, items, columns, held = std::array{inputs()[0], output()},
           from = piece.inputs[0] + reads(0, items).begin + columns.begin * fft_.input_bytes(),
           to = piece.outputs[0] + writes(0, items).begin + columns.begin * fft_.output_bytes()] {
            transform_lines(fft, from, to, items.size(), columns.size());
          };
      fft_.length > kLongestAtOnce ? job.run_detachable(call) : call();
    };
    const std::size_t together = std::max<std::size_t>(lines_in_call() / fft_.inner, 1);
    for (std::size_t item = piece.items.begin; item < piece.items.end; item += together) {
      const Range items{item, std::min(item + together, piece.items.end)};
      if (fft_.inner <= lines_in_call()) {
        run(items, {0, fft_.inner});
      } else {
        job.parallel_for(fft_.inner, lines_in_call(), [&](Range columns) { run(items, columns); });
      }
    }
  }
  void compute(DevicePiece& piece) const override { launch_transform(fft_, piece); }

 private:
  [[nodiscard]] std::size_t lines_in_call() const {
    if (fft_.length * kLinesTogether > kLongestAtOnce) return 1;
    return round_up(ceil_div(kPointsInCall, fft_.length), kLinesTogether);
  }

  Fft fft_;
  LazySource source_;
};

}  // namespace

std::unique_ptr<Task> Fft::task(std::vector<StoragePtr> inputs, OutputStorages outputs,
                                const Job& /*job*/) const {
  return std::make_unique<FftTask>(*this, std::move(inputs[0]), std::move(outputs[0]));
}

}  // namespace inspan::lazy
