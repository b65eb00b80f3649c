#include "array/cpu/block_runner.h"

#include <algorithm>
#include <atomic>
#include <cstring>
#include <utility>

#include "core/memory/buffer_pool.h"

namespace inspan::lazy {
namespace {

constexpr std::size_t kBlockBytes = 4096;
constexpr std::size_t kMaxBlockElements = 1024;
/// Keeps buffers from lying a multiple of 4 KiB apart, where loads wait for unrelated stores.
constexpr std::size_t kBufferGap = 192;

/// Of one pass. What a reduction reads of it must still be in the second cache when it looks again.
constexpr std::size_t kLongestRead = 8192;

}  // namespace

BlockRunner::BlockRunner(const Kernel& kernel, const CpuProgram& program,
                         std::span<const std::span<const std::byte>> inputs, Range positions)
    : kernel_(kernel),
      inputs_(inputs),
      positions_(positions),
      program_(program),
      result_(static_cast<std::size_t>(kernel.result)),
      block_(std::min({kBlockBytes / program.widest_bytes, kMaxBlockElements,
                       round_up(positions.size(), kBlockPadding)})),
      places_(kernel.code.size()) {
  const std::size_t scalar_bytes = kernel.code.size() * kJitScalarBytes;
  const std::size_t buffer_bytes = block_ * program.widest_bytes + kBufferGap;
  const std::size_t all_bytes = scalar_bytes + program.buffers * buffer_bytes;
  if (all_bytes > own_memory_.size()) memory_ = acquire_memory(all_bytes);
  auto* memory = memory_ != nullptr ? static_cast<std::byte*>(memory_.get()) : own_memory_.data();
  scalars_ = memory;
  loaders_.reserve(kernel.loads.size());

  for (std::size_t value = 0; value < kernel.code.size(); ++value) {
    const Instruction& instruction = kernel.code[value];
    const std::size_t buffer = program_.buffer_of[value];
    std::byte* place =
        buffer == CpuProgram::kNoBuffer ? nullptr : memory + scalar_bytes + buffer * buffer_bytes;
    places_[value] = place;
    if (instruction.is_scalar()) set_scalar(value, memory + value * kJitScalarBytes);
    if (!instruction.is_load()) continue;
    const Load& load = kernel.loads[instruction.source];
    const std::size_t bytes = size_of(instruction.type);
    const auto input =
        instruction.op == Op::iota ? std::span<const std::byte>() : inputs[load.input];
    loaders_.emplace_back(value, Loader(load.access, kernel.space, input.data(),
                                        input.size() / bytes, bytes, place, *program.moves));
    needs_blocks_ = needs_blocks_ || !loaders_.back().second.is_in_place();
  }
  if (needs_blocks_ || !program.steps.empty() || kernel.mask != kNoValue ||
      kernel.epilogue == Op::stored)
    return;
  const Load& load = kernel.loads[0];
  lying_ = &inputs[load.input][static_cast<std::size_t>(load.access.base) * program.widest_bytes];
  block_ = kLongestRead;
}

void BlockRunner::set_scalar(std::size_t value, std::byte* spread) {
  const Instruction& instruction = kernel_.code[value];
  const std::size_t bytes = size_of(instruction.type);
  const void* element = nullptr;
  if (instruction.op == Op::constant) {
    element = &kernel_.scalars[instruction.source];
  } else {
    const Load& load = kernel_.loads[instruction.source];
    element = &inputs_[load.input][static_cast<std::size_t>(load.access.base) * bytes];
  }
  if (places_[value] != nullptr) program_.moves->fill(places_[value], element, bytes, block_);
  program_.moves->fill(spread, element, bytes, kJitScalarBytes / bytes);
}

void BlockRunner::run(Range positions, ResultMode delivery) {
  for (auto& [value, loader] : loaders_) places_[value] = const_cast<void*>(loader.load(positions));
  const std::size_t count = round_up(positions.size(), kBlockPadding);
  for (const CpuProgram::Step& step : program_.steps) {
    if (step.loop != nullptr) {
      step.loop(places_.data(), scalars_, count, delivery);
      continue;
    }
    const Instruction& instruction = kernel_.code[step.value];
    Block block{places_[step.value], {}, count, step.interpreted.table, 0};
    for (std::size_t at = 0; at < block.operands.size(); ++at) {
      block.operands[at] = places_[instruction.operand(at < instruction.arity ? at : 0)];
    }
    if (looks_up(instruction.op)) {
      block.table = inputs_[instruction.source].data();
      block.table_length =
          inputs_[instruction.source].size() / size_of(kernel_.inputs[instruction.source].dtype);
    }
    step.interpreted.function(block);
  }
  ready_ = positions;
}

std::size_t BlockRunner::add_to(void* lanes, std::size_t position, std::size_t count) {
  count = (needs_blocks_ ? std::min(count, block_) : count) / kBlockPadding * kBlockPadding;
  if (!program_.code.can_add || count == 0) return 0;
  void* const own_buffer = std::exchange(places_[result_], lanes);
  run({position, position + count}, ResultMode::add);
  places_[result_] = own_buffer;
  ready_ = {};
  return count;
}

void BlockRunner::store(std::byte* output, bool bypasses_caches) {
  const std::size_t bytes = size_of(kernel_.result_type());
  const std::size_t row = kernel_.space.back();
  const bool is_computed = is_elementwise(kernel_.code[result_].op);
  void* const own_buffer = places_[result_];
  const bool loop_streams = is_computed && program_.steps.back().loop != nullptr && bytes > 1 &&
                            !is_complex(kernel_.result_type());
  for (std::size_t position = positions_.begin; position < positions_.end;) {
    std::byte* to = output + position * bytes;
    const bool is_aligned = reinterpret_cast<std::uintptr_t>(to) % 64 == 0;
    const bool is_relayed = bypasses_caches && !(loop_streams && is_aligned);
    std::size_t count = std::min(block_, positions_.end - position);
    if (row >= kLongRow && kernel_.space.size() > 1) count = std::min(count, row - position % row);
    if (!needs_blocks_ && is_computed && !is_relayed && count >= kBlockPadding)
      count = (positions_.end - position) / kBlockPadding * kBlockPadding;
    // Padding may spill onto positions that are still to come, but not onto another thread's.
    const std::size_t padded = round_up(count, kBlockPadding);
    const bool is_direct =
        bypasses_caches ? !is_relayed && padded == count : position + padded <= positions_.end;
    if (is_computed) places_[result_] = is_direct ? to : own_buffer;
    run({position, position + count},
        is_direct && bypasses_caches ? ResultMode::stream : ResultMode::store);
    if (const auto* made = static_cast<const std::byte*>(places_[result_]); made != to)
      (bypasses_caches ? program_.moves->stream : program_.moves->copy)(to, made, count * bytes);
    position += count;
  }
  if (bypasses_caches) std::atomic_thread_fence(std::memory_order_seq_cst);
}

}  // namespace inspan::lazy
