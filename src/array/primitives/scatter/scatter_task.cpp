#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <string>

#include "array/cpu/fold_rule.h"
#include "array/fused/dialect.h"
#include "array/fused/samples.h"
#include "array/primitives/launches.h"
#include "array/primitives/primitives.h"
#include "array/primitives/sort/radix_sort.h"

namespace inspan::lazy {
namespace {

constexpr std::string_view kInOrderSource =
#include "array/primitives/scatter/in_order.cl.inc"
    ;
constexpr std::string_view kInAnyOrderSource =
#include "array/primitives/scatter/in_any_order.cl.inc"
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

/// Any value may go anywhere, so it is one item.
class ScatterTask final : public Task {
 public:
  ScatterTask(const Scatter& scatter, std::vector<StoragePtr> inputs, StoragePtr output);

  [[nodiscard]] TaskLayout layout() override;
  [[nodiscard]] KernelSource kernel() const override {
    return {"scatter", source_.get([&] {
              return fmt::format("{}{}{}", kKernelHeading, c_fold(scatter_.fold, scatter_.dtype),
                                 device_source());
            })};
  }
  [[nodiscard]] bool passes_known_answers(DeviceSlot& slot, const Program& program,
                                          Job& trial) const override;
  [[nodiscard]] Range writes(std::size_t /*output*/, Range /*items*/) const override {
    return {0, output()->bytes()};
  }
  [[nodiscard]] std::size_t scratch_bytes(Range items) const override;
  void compute(const HostPiece& piece, Job& job) override;
  void compute(DevicePiece& piece) const override;

 private:
  /// Whether a device must sort the indices. Atomics settle the rest: a tie of values goes to the
  /// later place, as on the CPU.
  [[nodiscard]] bool needs_order() const {
    return scatter_.fold == Fold::prod || (scatter_.fold == Fold::sum && is_float(scatter_.dtype));
  }
  [[nodiscard]] std::size_t cell_bytes() const {
    return scatter_.fold == Fold::sum && scatter_.dtype == DType::int64 ? 8 : 4;
  }
  [[nodiscard]] RadixSort index_sort() const { return {DType::int32, true, 1, scatter_.count}; }
  [[nodiscard]] std::string device_source() const;
  void fold_in_order(DevicePiece& piece) const;
  void fold_in_any_order(DevicePiece& piece) const;

  Scatter scatter_;
  LazySource source_;
};

ScatterTask::ScatterTask(const Scatter& scatter, std::vector<StoragePtr> inputs, StoragePtr output)
    : Task(std::move(inputs), std::move(output)), scatter_(scatter) {}

std::string ScatterTask::device_source() const {
  if (needs_order())
    return fmt::format("{}{}{}", sort_key_source(DType::int32, false), index_sort().source(),
                       kInOrderSource);
  return fmt::format(
      "typedef u{0} Cell;\n#define CELL_BITS {0}\n#define ADDS {1:d}\n#define KEEPS_LAST {2:d}\n"
      "#define BETTER {3}\n{4}",
      8 * cell_bytes(), scatter_.fold == Fold::sum, scatter_.fold == Fold::last,
      scatter_.fold == Fold::min ? '<' : '>', kInAnyOrderSource);
}

TaskLayout ScatterTask::layout() {
  const auto elements = static_cast<double>((scatter_.count + scatter_.rows) * scatter_.width);
  return with_traffic({.name = "scatter",
                       .items = 1,
                       .seconds_per_item = kSecondsPerElement * elements,
                       .needs_float64 = scatter_.dtype == DType::float64,
                       .kernel_is_generated = true,
                       .is_cpu_only = scatter_.count > kLongestRadixRow ||
                                      (needs_order() && scatter_.rows > INT32_MAX)});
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
  return needs_order() ? index_sort().scratch_bytes() + scatter_.count * sizeof(std::int32_t)
                       : scatter_.rows * scatter_.width * cell_bytes();
}

void ScatterTask::compute(const HostPiece& piece, Job& job) {
  std::copy_n(piece.inputs[0], output()->bytes(), piece.outputs[0]);
  visit_basic_type(scatter_.dtype, [&]<class T>(T) {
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
  needs_order() ? fold_in_order(piece) : fold_in_any_order(piece);
}

void ScatterTask::fold_in_order(DevicePiece& piece) const {
  const auto [dtype, fold, rows, count, width] = scatter_;
  const DeviceBuffer& keys = piece.scratch(count * sizeof(std::int32_t));
  launch_slots(piece, "key_rows", count, *piece.inputs[1].buffer, keys, rows, count);
  const RadixSort::Sorted sorted =
      index_sort().run(piece, {&keys}, ceil_div(std::bit_width(rows), 8), {});
  std::uint32_t longest = 1;
  DeviceBuffer& told = piece.scratch(sizeof longest);
  piece.zero(told, sizeof longest);
  for (std::size_t done = 0; done < longest; done += kStepsInLaunch) {
    launch_slots(piece, "fold_rows", rows * width, *piece.inputs[0].buffer, *piece.inputs[2].buffer,
                 *sorted.values, *sorted.places, *piece.outputs[0].buffer, told, rows, count, width,
                 done, kStepsInLaunch);
    if (done == 0 && count > kStepsInLaunch)
      piece.read(std::as_writable_bytes(std::span(&longest, 1)), told, 0);
  }
}

void ScatterTask::fold_in_any_order(DevicePiece& piece) const {
  const auto [dtype, fold, rows, count, width] = scatter_;
  const DeviceBuffer& values = *piece.inputs[2].buffer;
  DeviceBuffer& cells = piece.scratch(scratch_bytes(piece.items));
  piece.zero(cells, scratch_bytes(piece.items));
  const std::size_t share =
      round_up(std::clamp<std::size_t>(count * width / kFillingGroups, 1024, 65536), kGroupThreads);
  launch_in_parts(piece, "offer_values", ceil_div(count * width, share), share,
                  *piece.inputs[1].buffer, values, cells, rows, count, width, share);
  launch_slots(piece, "settle_cells", rows * width, *piece.inputs[0].buffer, values, cells,
               *piece.outputs[0].buffer, rows * width, width);
}

}  // namespace

std::unique_ptr<Task> Scatter::task(std::vector<StoragePtr> inputs, OutputStorages outputs,
                                    const Job& /*job*/) const {
  return std::make_unique<ScatterTask>(*this, std::move(inputs), std::move(outputs[0]));
}

}  // namespace inspan::lazy
