#include "array/fused/fused_task.h"

#include <algorithm>
#include <cstring>

#include "array/cpu/run_kernel.h"
#include "array/fused/device_launch.h"
#include "array/fused/known_answer_test.h"
#include "array/fused/wide_sums.h"
#include "core/elements.h"

namespace inspan::lazy {
namespace {

constexpr double kSecondsPerCost = 0.03e-9;
constexpr double kSecondsPerByte = 0.03e-9;
/// Less is not worth another thread.
constexpr double kGrainSeconds = 12e-6;
static_assert(kMapItem == kPackBytes);

const char* name_of_work(Op epilogue) {
  if (epilogue == Op::stored) return "map";
  if (epilogue == Op::reduce) return "reduce";
  if (epilogue == Op::scan) return "scan";
  return epilogue == Op::count ? "count" : "compact";
}

}  // namespace

std::size_t FusedTask::output_bytes(const Kernel& kernel) {
  const ReduceSettings& folding = kernel.folding;
  std::size_t elements = element_count(kernel.space);
  if (kernel.epilogue == Op::count) elements = item_count(kernel) * folding.bins;
  if (folding.gives_totals != 0) elements = item_count(kernel) * folding.around.inner;
  if (kernel.epilogue == Op::reduce) {
    elements = item_count(kernel) * (folding.finds_index() && folding.tiles() > 1 ? 2 : 1);
  }
  return elements * size_of(kernel.output_type);
}

TaskLayout FusedTask::layout() {
  const auto points = static_cast<double>(element_count(kernel_.space));
  double cost = kernel_.epilogue == Op::stored ? 0 : (kernel_.epilogue == Op::reduce ? 3 : 30);
  double bytes = 0;
  for (const StoragePtr& written : outputs())
    bytes += static_cast<double>(written->bytes()) / points;
  for (const Instruction& instruction : kernel_.code) {
    cost += cost_of(instruction.op);
    if (instruction.is_load()) bytes += static_cast<double>(size_of(instruction.type));
  }
  const std::size_t items = item_count(kernel_);
  const double seconds =
      (cost * kSecondsPerCost + bytes * kSecondsPerByte) * points / static_cast<double>(items);

  auto grain = static_cast<std::size_t>(kGrainSeconds / seconds) + 1;
  if (kernel_.epilogue == Op::stored) grain = round_up(grain, 1024 / kMapItem);
  if (kernel_.epilogue == Op::reduce) {
    grain = round_up(grain, std::min<std::size_t>(kernel_.folding.around.inner, 2048));
  }
  return with_traffic({.name = name_of_work(kernel_.epilogue),
                       .items = items,
                       .grain = grain,
                       .seconds_per_item = seconds,
                       .needs_float64 = needs_float64(kernel_),
                       .kernel_is_generated = true});
}

const std::shared_ptr<const DeviceCode>& FusedTask::code() const {
  const std::scoped_lock lock(mutex_);
  if (code_ == nullptr) code_ = device_code(kernel_);
  return code_;
}

KernelSource FusedTask::kernel() const {
  return {name_of_work(kernel_.epilogue), code()->source};
}

Remake FusedTask::remake() const {
  return [kernel = owned_](std::vector<StoragePtr> inputs, OutputStorages outputs,
                           const Job& /*job*/) {
    return std::make_unique<FusedTask>(kernel, std::move(inputs), std::move(outputs));
  };
}

bool FusedTask::is_passed_by_value(std::size_t input) const {
  const KernelInput& declared = kernel_.inputs[input];
  const Storage& storage = *inputs()[input];
  return declared.is_one_number && !declared.is_read_whole &&
         storage.bytes() == size_of(declared.dtype) && storage.is_on_host();
}

std::size_t FusedTask::scratch_bytes(Range items) const {
  return launch_scratch_bytes(kernel_, items.size());
}

bool FusedTask::passes_known_answers(DeviceSlot& slot, const Program& program, Job& trial) const {
  return passes_known_answer_test(kernel_, code(), slot, program, trial);
}

Range FusedTask::reads(std::size_t input, Range items) const {
  if (kernel_.inputs[input].is_read_whole) return Task::reads(input, items);
  if (is_passed_by_value(input)) return {};
  const Range positions = positions_of(kernel_, items);
  Range elements{SIZE_MAX, 0};
  for (const Load& load : kernel_.loads) {
    if (load.input != input) continue;
    const Range span = load.access.span(kernel_.space, positions);
    elements = {std::min(elements.begin, span.begin), std::max(elements.end, span.end)};
  }
  const std::size_t bytes = size_of(kernel_.inputs[input].dtype);
  // Whole packs, so that a buffer that begins here keeps their alignment.
  return {elements.begin * bytes / kPackBytes * kPackBytes,
          std::min(round_up(elements.end * bytes, kPackBytes), inputs()[input]->bytes())};
}

Range FusedTask::writes(std::size_t which, Range items) const {
  std::size_t bytes = size_of(kernel_.output_type);
  if (kernel_.epilogue == Op::stored ||
      (kernel_.epilogue == Op::scan && kernel_.folding.gives_totals == 0)) {
    if (which > 0) bytes = size_of(kernel_.type_of(kernel_.side_results[which - 1]));
    items = positions_of(kernel_, items);
  } else if (kernel_.epilogue == Op::compact) {
    Job job;  // Nothing is fetched: the totals gave the output its shape.
    Storage& totals = *inputs()[kernel_.totals];
    const auto* ends = reinterpret_cast<const std::size_t*>(totals.read({0, totals.bytes()}, job));
    items = {items.begin > 0 ? ends[items.begin - 1] : 0, ends[items.end - 1]};
  } else {
    bytes = outputs()[which]->bytes() / item_count(kernel_);
  }
  return {items.begin * bytes, items.end * bytes};
}

void FusedTask::compute(const HostPiece& piece, Job& job) {
  std::vector<std::span<const std::byte>> arrays(piece.inputs.size());
  for (std::size_t at = 0; at < arrays.size(); ++at) {
    arrays[at] = {piece.inputs[at], inputs()[at]->bytes()};
  }
  const auto run = [&](const Kernel& kernel, std::size_t output) {
    run_kernel(kernel, *CpuProgram::of(kernel, job.simd()), arrays, piece.items,
               {piece.outputs[output], outputs()[output]->bytes()}, job.simd());
  };
  if (kernel_.side_results.empty()) return run(kernel_, 0);
  for (std::size_t at = 0; at < piece.outputs.size(); ++at)
    run(kernel_for(kernel_, at == 0 ? kernel_.result : kernel_.side_results[at - 1]), at);
}

void FusedTask::compute(DevicePiece& piece) const {
  SmallVector<InputExtent, 8> extents;
  for (std::size_t at = 0; at < inputs().size(); ++at) {
    const std::size_t bytes = size_of(kernel_.inputs[at].dtype);
    extents.push_back(
        {piece.inputs[at].origin(bytes), static_cast<std::int64_t>(inputs()[at]->bytes() / bytes)});
    if (is_passed_by_value(at))
      std::memcpy(&extents.back().number.emplace(0), inputs()[at]->host_memory().get(), bytes);
  }
  launch_kernel(kernel_, *code(), positions_of(kernel_, piece.items),
                {extents.data(), extents.size()}, piece);
}

}  // namespace inspan::lazy
