#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <string>

#include "array/fused/dialect.h"
#include "array/fused/samples.h"
#include "array/primitives/launches.h"
#include "array/primitives/primitives.h"
#include "array/primitives/sort/radix_sort.h"
#include "array/primitives/sort/sort_row.h"

namespace inspan::lazy {
namespace {

constexpr std::string_view kShortRowsSource =
#include "array/primitives/sort/short_rows.cl.inc"
    ;
constexpr std::size_t kLongestShortRow = 2048;  // SLOTS in short_rows.cl.
constexpr double kSecondsPerByteAndLevel = 0.05e-9;
constexpr std::size_t kGrainElements = 8192;

/// An item is a row.
class SortTask final : public Task {
 public:
  SortTask(const Sort& sort, bool is_short, std::vector<StoragePtr> values, StoragePtr output);

  [[nodiscard]] TaskLayout layout() override;
  [[nodiscard]] KernelSource kernel() const override;
  [[nodiscard]] bool passes_known_answers(DeviceSlot& slot, const Program& program,
                                          Job& trial) const override;
  [[nodiscard]] Range reads(std::size_t input, Range items) const override;
  [[nodiscard]] Range writes(std::size_t output, Range items) const override;
  [[nodiscard]] std::size_t scratch_bytes(Range items) const override;
  void compute(const HostPiece& piece, Job& job) override;
  void compute(DevicePiece& piece) const override;

 private:
  [[nodiscard]] DType output_type() const {
    return sort_.gives_indices ? DType::int64 : sort_.dtype;
  }

  [[nodiscard]] RadixSort radix_sort(std::size_t rows) const {
    return {sort_.dtype, sort_.gives_indices, rows, sort_.length};
  }

  Sort sort_;
  bool is_short_;  // Devices sort its rows in group memory.
  std::size_t rows_;
  LazySource source_;
};

SortTask::SortTask(const Sort& sort, bool is_short, std::vector<StoragePtr> values,
                   StoragePtr output)
    : Task(std::move(values), std::move(output)),
      sort_(sort),
      is_short_(is_short),
      rows_(inputs()[0]->bytes() / size_of(sort.dtype) / sort.length) {}

KernelSource SortTask::kernel() const {
  return {sort_.name(), source_.get([&] {
            return fmt::format(
                "{}{}{}", kKernelHeading, sort_key_source(sort_.dtype, sort_.gives_indices),
                is_short_
                    ? fmt::format("typedef {} Output;\n#define GIVES_PLACES {:d}\n{}",
                                  c_type(output_type()), sort_.gives_indices, kShortRowsSource)
                    : radix_sort(1).source());
          })};
}

TaskLayout SortTask::layout() {
  const auto row_bytes = static_cast<double>(writes(0, {0, 1}).size());
  return with_traffic(
      {.name = sort_.name(),
       .items = rows_,
       .grain = ceil_div(kGrainElements, sort_.length),
       .seconds_per_item = kSecondsPerByteAndLevel * row_bytes * std::log2(row_bytes + 1),
       .needs_float64 = sort_.dtype == DType::float64,
       .kernel_is_generated = true,
       .is_cpu_only = sort_.length > kLongestRadixRow});
}

bool SortTask::passes_known_answers(DeviceSlot& slot, const Program& program, Job& trial) const {
  const std::size_t length = is_short_ ? 75 : 600;  // Two parts, of which one is a short tile.
  const std::size_t count = (is_short_ ? 3 : 1) * length;
  const auto element = [&](std::size_t at) {
    return static_cast<int>(scrambled(at, sort_.dtype == DType::boolean ? 2 : 50)) -
           (size_of(sort_.dtype) > 1 ? 25 : 0);
  };
  const auto make = [&] {
    return SortTask({sort_.dtype, length, sort_.gives_indices}, is_short_,
                    {sample_storage(sort_.dtype, count, element)},
                    std::make_shared<Storage>(count * size_of(output_type())));
  };
  return agrees_with_cpu(make, slot, program, trial);
}

Range SortTask::reads(std::size_t /*input*/, Range items) const {
  const std::size_t bytes = sort_.length * size_of(sort_.dtype);
  return {items.begin * bytes, items.end * bytes};
}

Range SortTask::writes(std::size_t /*output*/, Range items) const {
  const std::size_t bytes = sort_.length * size_of(output_type());
  return {items.begin * bytes, items.end * bytes};
}

std::size_t SortTask::scratch_bytes(Range items) const {
  return is_short_ ? 0 : radix_sort(items.size()).scratch_bytes();
}

void SortTask::compute(const HostPiece& piece, Job& job) {
  // With fewer rows than threads, the threads share each row.
  const std::size_t threads =
      std::max<std::size_t>(1, static_cast<std::size_t>(job.threads()) / rows_);
  for (std::size_t row = piece.items.begin; row < piece.items.end; ++row) {
    sort_row({sort_.gives_indices, sort_.dtype, piece.inputs[0] + reads(0, {row, row}).begin,
              piece.outputs[0] + writes(0, {row, row}).begin, sort_.length, threads, sort_.ranks},
             job);
  }
}

void SortTask::compute(DevicePiece& piece) const {
  const DeviceBuffer& values = *piece.inputs[0].buffer;
  const std::size_t first =
      (reads(0, piece.items).begin - piece.inputs[0].first) / size_of(sort_.dtype);
  const std::size_t output_first =
      (writes(0, piece.items).begin - piece.outputs[0].first) / size_of(output_type());
  const DeviceBuffer& output = *piece.outputs[0].buffer;
  const std::size_t rows = piece.items.size();
  if (!is_short_) {
    radix_sort(rows).run(piece, {&values, first}, size_of(sort_.dtype), {&output, output_first});
    return;
  }
  constexpr std::size_t kPassesWorth = 8;
  const std::size_t padded = std::bit_ceil(sort_.length);
  launch_in_parts(piece, "sort_short_rows", ceil_div(rows, kLongestShortRow / padded),
                  kPassesWorth * kLongestShortRow, values, first, output, output_first, rows,
                  sort_.length, std::countr_zero(padded));
}

}  // namespace

std::unique_ptr<Task> Sort::task(std::vector<StoragePtr> inputs, OutputStorages outputs,
                                 const Job& /*job*/) const {
  return std::make_unique<SortTask>(*this, length <= kLongestShortRow, std::move(inputs),
                                    std::move(outputs[0]));
}

}  // namespace inspan::lazy
