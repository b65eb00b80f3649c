#include "image/edges/tracing.h"

#include <algorithm>
#include <random>

#include "image/edges/hysteresis.h"
#include "schedule/executor.h"

namespace inspan {

namespace {

constexpr double kTracingSecondsPerPixel = 0.5e-9;
constexpr std::size_t kPixelsInLaunch = std::size_t{1} << 24;

struct Tracing {
  std::size_t width = 0;
  std::int16_t low = 0;
  std::int16_t high = 0;
};

/// An edge may run anywhere, so it is one item.
class TracingTask final : public Task {
 public:
  TracingTask(Tracing tracing, std::vector<StoragePtr> ridges, OutputStorages mask)
      : Task(std::move(ridges), std::move(mask)), tracing_(tracing) {}

  [[nodiscard]] Remake remake() const override {
    return [tracing = tracing_](std::vector<StoragePtr> ridges, OutputStorages mask,
                                const Job& /*job*/) {
      return std::make_unique<TracingTask>(tracing, std::move(ridges), std::move(mask));
    };
  }

  [[nodiscard]] TaskLayout layout() override {
    return with_traffic(
        {.name = "hysteresis",
         .items = 1,
         .seconds_per_item = kTracingSecondsPerPixel * static_cast<double>(pixels()),
         .counts_from_piece = true});
  }

  [[nodiscard]] Range writes(std::size_t /*output*/, Range /*items*/) const override {
    return {0, pixels()};
  }
  [[nodiscard]] std::size_t scratch_bytes(Range /*items*/) const override {
    return (pixels() + 1) * sizeof(std::uint32_t);
  }

  void compute(const HostPiece& piece, Job& job) override {
    hysteresis({piece.input<std::int16_t>(0), pixels()}, tracing_.width, tracing_.low,
               tracing_.high, reinterpret_cast<std::uint8_t*>(piece.outputs[0]), job);
  }

  void compute(DevicePiece& piece) const override {
    const DeviceBuffer& parents = piece.scratch(scratch_bytes(piece.items));
    for (const char* kernel : {"hysteresis_seed", "hysteresis_join", "hysteresis_mark"}) {
      for (std::size_t first = 0; first < pixels(); first += kPixelsInLaunch) {
        piece.launch({.kernel = kernel,
                      .groups = ceil_div(std::min(kPixelsInLaunch, pixels() - first), 256),
                      .arguments = {*piece.inputs[0].buffer, parents, *piece.outputs[0].buffer,
                                    word(first), word(pixels()), word(tracing_.width),
                                    std::int32_t{std::min(tracing_.low, tracing_.high)},
                                    std::int32_t{tracing_.high}}});
      }
    }
  }

  [[nodiscard]] KernelSource kernel() const override { return hysteresis_kernel(); }

  [[nodiscard]] bool passes_known_answers(DeviceSlot& slot, const Program& program,
                                          Job& trial) const override {
    // So many weak pixels that they join up across groups, and few strong ones.
    constexpr std::size_t kWidth = 37;
    std::vector<std::int16_t> ridges(kWidth * 23);
    // NOLINTNEXTLINE(bugprone-random-generator-seed): every check has the same problem.
    std::minstd_rand random(1);
    for (std::int16_t& ridge : ridges) ridge = static_cast<std::int16_t>(random() % 100);
    return TracingTask({kWidth, 62, 98}, {storage_with(std::as_bytes(std::span(ridges)))},
                       {std::make_shared<Storage>(ridges.size())})
        .agrees_on(slot, program, trial);
  }

 private:
  [[nodiscard]] std::size_t pixels() const { return output()->bytes(); }

  Tracing tracing_;
};

}  // namespace

KernelSource hysteresis_kernel() {
  return {
      "image/hysteresis.cl",
#include "image/edges/hysteresis.cl.inc"
  };
}

Array trace_edges(const Array& ridges, std::int16_t low, std::int16_t high, Job& job, Where where) {
  const Shape shape = {ridges.shape()[0], ridges.shape()[1]};
  TracingTask task({shape[1], low, high}, {storage_of(ridges)},
                   {std::make_shared<Storage>(shape[0] * shape[1])});
  if (where == Where::any_device) {
    execute(task, job);
  } else {
    const ProfileScope scope(job.profiler(), "hysteresis");
    task.run_on_cpu({0, 1}, job);
  }
  return ArrayStorage::array_in(task.output(), DType::uint8, shape);
}

}  // namespace inspan
