#include "array/primitives/sort_task.h"

#include <fmt/core.h>

#include <cmath>

#include "array/fused/dialect.h"
#include "array/fused/samples.h"
#include "array/primitives/launches.h"
#include "array/primitives/merge_sort.h"
#include "array/primitives/sort_row.h"

namespace inspan::lazy {
namespace {

constexpr std::string_view kSource =
#include "array/primitives/sort.cl.inc"
    ;
constexpr double kSecondsPerByteAndLevel = 0.05e-9;
constexpr std::size_t kGrainElements = 8192;

}  // namespace

SortTask::SortTask(Op op, DType dtype, std::size_t length, StoragePtr input, StoragePtr output)
    : StoredTask({std::move(input)}, std::move(output)),
      op_(op),
      dtype_(dtype),
      length_(length),
      rows_(inputs()[0]->bytes() / size_of(dtype) / length),
      source_(fmt::format("{}\ntypedef {} Output;\n#define GIVES_PLACES {}\n{}",
                          merge_sort_source(dtype, op == Op::argsort), c_type(output_type()),
                          op == Op::argsort ? 1 : 0, kSource)) {}

TaskLayout SortTask::layout() {
  const auto row_bytes = static_cast<double>(writes({0, 1}).size());
  return with_traffic(
      {.name = name_of(op_),
       .items = rows_,
       .grain = ceil_div(kGrainElements, length_),
       .seconds_per_item = kSecondsPerByteAndLevel * row_bytes * std::log2(row_bytes + 1),
       .needs_float64 = dtype_ == DType::float64,
       .kernel_is_generated = true});
}

bool SortTask::passes_known_answers(DeviceSlot& slot, const Program& program, Job& trial) const {
  constexpr std::size_t kLength = 75;  // Ends in a part of a run, and in a stretch with no partner.
  const auto element = [&](std::size_t at) {
    return static_cast<int>(scrambled(at, dtype_ == DType::boolean ? 2 : 50)) -
           (size_of(dtype_) > 1 ? 25 : 0);
  };
  const auto make = [&] {
    return SortTask(op_, dtype_, kLength, sample_storage(dtype_, 3 * kLength, element),
                    std::make_shared<Storage>(3 * kLength * size_of(output_type())));
  };
  return agrees_with_cpu(make, slot, program, trial);
}

Range SortTask::reads(std::size_t /*input*/, Range items) const {
  const std::size_t bytes = length_ * size_of(dtype_);
  return {items.begin * bytes, items.end * bytes};
}

Range SortTask::writes(Range items) const {
  const std::size_t bytes = length_ * size_of(output_type());
  return {items.begin * bytes, items.end * bytes};
}

std::size_t SortTask::scratch_bytes(Range items) const {
  return merge_sort_scratch(items.size() * length_);
}

void SortTask::compute(const HostPiece& piece, Job& job) {
  // With fewer rows than threads, the threads share each row.
  const std::size_t threads =
      std::max<std::size_t>(1, static_cast<std::size_t>(job.threads()) / rows_);
  for (std::size_t row = piece.items.begin; row < piece.items.end; ++row) {
    sort_row({op_, dtype_, piece.inputs[0] + reads(0, {row, row}).begin,
              piece.output + writes({row, row}).begin, length_, threads},
             job);
  }
}

void SortTask::compute(DevicePiece& piece) const {
  const DeviceBuffer& values = *piece.inputs[0].buffer;
  const std::size_t first = (reads(0, piece.items).begin - piece.inputs[0].first) / size_of(dtype_);
  const std::size_t output_first =
      (writes(piece.items).begin - piece.output.first) / size_of(output_type());
  const SortedRows sorted = merge_sort(piece, values, first, piece.items.size(), length_);
  const std::size_t count = piece.items.size() * length_;
  piece.launch(launch_of("write_sorted", count, values, first, *sorted.places, *piece.output.buffer,
                         output_first, count, length_));
}

}  // namespace inspan::lazy
