#include <fmt/core.h>

#include <algorithm>
#include <string>

#include "array/cpu/fold_rule.h"
#include "array/fused/dialect.h"
#include "array/fused/samples.h"
#include "array/primitives/launches.h"
#include "array/primitives/primitives.h"
#include "array/primitives/sort/merge_sort.h"

namespace inspan::lazy {
namespace {

constexpr std::string_view kScatterSource =
#include "array/primitives/scatter.cl.inc"
    ;
constexpr double kSecondsPerElement = 1e-9;
constexpr std::size_t kRowsBetweenCheckpoints = 1 << 20;

template <class T, class Combine>
void fold_rows(const HostPiece& piece, const Scatter& scatter, Job& job, const Combine& combine) {
  const std::size_t width = scatter.width;
  const auto* indices = piece.input<std::size_t>(1);
  const T* __restrict values = piece.input<T>(2);
  T* __restrict output = reinterpret_cast<T*>(piece.outputs[0]);
  for (std::size_t at = 0; at < scatter.count; ++at) {
    if (at % kRowsBetweenCheckpoints == 0) job.checkpoint();
    const std::size_t row = indices[at];
    if (row >= scatter.rows) continue;
    for (std::size_t column = 0; column < width; ++column) {
      T& total = output[row * width + column];
      total = static_cast<T>(combine(total, values[at * width + column]));
    }
  }
}

/// Order matters, so it is one item.
class ScatterTask final : public Task {
 public:
  ScatterTask(const Scatter& scatter, std::vector<StoragePtr> inputs, StoragePtr output);

  [[nodiscard]] TaskLayout layout() override;
  [[nodiscard]] KernelSource kernel() const override { return {"scatter", source_}; }
  [[nodiscard]] bool passes_known_answers(DeviceSlot& slot, const Program& program,
                                          Job& trial) const override;
  [[nodiscard]] Range writes(std::size_t /*output*/, Range /*items*/) const override {
    return {0, output()->bytes()};
  }
  [[nodiscard]] std::size_t scratch_bytes(Range items) const override;
  void compute(const HostPiece& piece, Job& job) override;
  void compute(DevicePiece& piece) const override;

 private:
  Scatter scatter_;
  std::string source_;
};

ScatterTask::ScatterTask(const Scatter& scatter, std::vector<StoragePtr> inputs, StoragePtr output)
    : Task(std::move(inputs), std::move(output)),

      scatter_(scatter),
      source_(fmt::format("{}\n{}{}", merge_sort_source(DType::int64, false),
                          c_fold(scatter.fold, scatter.dtype), kScatterSource)) {}

TaskLayout ScatterTask::layout() {
  const auto elements = static_cast<double>((scatter_.count + scatter_.rows) * scatter_.width);
  return with_traffic({.name = "scatter",
                       .items = 1,
                       .seconds_per_item = kSecondsPerElement * elements,
                       .needs_float64 = scatter_.dtype == DType::float64,
                       .kernel_is_generated = true});
}

bool ScatterTask::passes_known_answers(DeviceSlot& slot, const Program& program, Job& trial) const {
  const auto make = [&] {
    return ScatterTask({scatter_.dtype, scatter_.fold, 9, 21, 2},
                       {sample_digits(scatter_.dtype, 18), sample_digits(DType::int64, 21, 1),
                        sample_digits(scatter_.dtype, 42, 2)},
                       std::make_shared<Storage>(18 * size_of(scatter_.dtype)));
  };
  return agrees_with_cpu(make, slot, program, trial);
}

std::size_t ScatterTask::scratch_bytes(Range /*items*/) const {
  return merge_sort_scratch(scatter_.count);
}

void ScatterTask::compute(const HostPiece& piece, Job& job) {
  std::copy_n(piece.inputs[0], output()->bytes(), piece.outputs[0]);
  visit_type(scatter_.dtype, [&]<class T>(T) {
    using Wrapping = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;
    const auto with = [&](const auto& combine) { fold_rows<T>(piece, scatter_, job, combine); };
    switch (scatter_.fold) {
      case Fold::sum:
        return with([](T x, T y) { return static_cast<Wrapping>(x) + static_cast<Wrapping>(y); });
      case Fold::prod:
        return with([](T x, T y) { return static_cast<Wrapping>(x) * static_cast<Wrapping>(y); });
      case Fold::min:
        return with([](T x, T y) { return FoldRule<Fold::min, T>::fold(x, y); });
      case Fold::max:
        return with([](T x, T y) { return FoldRule<Fold::max, T>::fold(x, y); });
      default:
        return with([](T /*x*/, T y) { return y; });
    }
  });
}

void ScatterTask::compute(DevicePiece& piece) const {
  const auto [dtype, fold, rows, count, width] = scatter_;
  const SortedRows sorted = merge_sort(piece, *piece.inputs[1].buffer, 0, 1, count);
  for (std::size_t from = 0; from == 0 || from < count; from += kStepsInLaunch) {
    launch_in_parts(piece, "fold_rows", from == 0 ? rows * width : width, kElementsInLaunch,
                    *piece.inputs[0].buffer, *piece.inputs[2].buffer, *sorted.keys, *sorted.places,
                    *piece.outputs[0].buffer, rows, count, width, from, kStepsInLaunch);
  }
}

}  // namespace

std::unique_ptr<Task> Scatter::task(std::vector<StoragePtr> inputs, OutputStorages outputs,
                                    const Job& /*job*/) const {
  return std::make_unique<ScatterTask>(*this, std::move(inputs), std::move(outputs[0]));
}

}  // namespace inspan::lazy
