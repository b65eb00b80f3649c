#include "array/primitives/scatter_task.h"

#include <fmt/core.h>

#include <algorithm>

#include "array/cpu/fold_rule.h"
#include "array/fused/dialect.h"
#include "array/fused/samples.h"
#include "array/primitives/launches.h"
#include "array/primitives/merge_sort.h"

namespace inspan::lazy {
namespace {

constexpr std::string_view kSource =
#include "array/primitives/scatter.cl.inc"
    ;
constexpr double kSecondsPerElement = 1e-9;
constexpr std::size_t kRowsBetweenCheckpoints = 1 << 20;

template <class T, class Combine>
void fold_rows(const HostPiece& piece, const Scattering& scattering, Job& job,
               const Combine& combine) {
  const std::size_t width = scattering.width;
  const auto* indices = piece.input<std::size_t>(1);
  const T* __restrict values = piece.input<T>(2);
  T* __restrict output = reinterpret_cast<T*>(piece.output);
  for (std::size_t at = 0; at < scattering.count; ++at) {
    if (at % kRowsBetweenCheckpoints == 0) job.checkpoint();
    const std::size_t row = indices[at];
    if (row >= scattering.rows) continue;
    for (std::size_t column = 0; column < width; ++column) {
      T& total = output[row * width + column];
      total = static_cast<T>(combine(total, values[at * width + column]));
    }
  }
}

}  // namespace

ScatterTask::ScatterTask(DType dtype, const Scattering& scattering, std::vector<StoragePtr> inputs,
                         StoragePtr output)
    : StoredTask(std::move(inputs), std::move(output)),
      dtype_(dtype),
      scattering_(scattering),
      source_(fmt::format("{}\n{}{}", merge_sort_source(DType::int64, false),
                          c_fold(scattering.fold, dtype), kSource)) {}

TaskLayout ScatterTask::layout() {
  const auto elements =
      static_cast<double>((scattering_.count + scattering_.rows) * scattering_.width);
  return with_traffic({.name = "scatter",
                       .items = 1,
                       .seconds_per_item = kSecondsPerElement * elements,
                       .needs_float64 = dtype_ == DType::float64,
                       .kernel_is_generated = true});
}

bool ScatterTask::passes_known_answers(DeviceSlot& slot, const Program& program, Job& trial) const {
  const auto make = [&] {
    return ScatterTask(dtype_, {scattering_.fold, 9, 21, 2},
                       {sample_digits(dtype_, 18), sample_digits(DType::int64, 21, 1),
                        sample_digits(dtype_, 42, 2)},
                       std::make_shared<Storage>(18 * size_of(dtype_)));
  };
  return agrees_with_cpu(make, slot, program, trial);
}

std::size_t ScatterTask::scratch_bytes(Range /*items*/) const {
  return merge_sort_scratch(scattering_.count);
}

void ScatterTask::compute(const HostPiece& piece, Job& job) {
  std::copy_n(piece.inputs[0], output()->bytes(), piece.output);
  visit_type(dtype_, [&]<class T>(T) {
    using Wrapping = std::conditional_t<std::is_integral_v<T>, std::uint64_t, T>;
    const auto with = [&](const auto& combine) { fold_rows<T>(piece, scattering_, job, combine); };
    switch (scattering_.fold) {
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
  const auto [fold, rows, count, width] = scattering_;
  const SortedRows sorted = merge_sort(piece, *piece.inputs[1].buffer, 0, 1, count);
  piece.launch(launch_of("fold_rows", rows * width, *piece.inputs[0].buffer,
                         *piece.inputs[2].buffer, *sorted.keys, *sorted.places,
                         *piece.output.buffer, rows, count, width));
}

}  // namespace inspan::lazy
