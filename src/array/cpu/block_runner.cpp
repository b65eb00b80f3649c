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

void repeat(std::byte* to, Bits bits, std::size_t element_bytes, std::size_t count) {
  if (element_bytes == 1) {
    std::fill_n(reinterpret_cast<std::uint8_t*>(to), count, from_bits<std::uint8_t>(bits));
  } else if (element_bytes == 4) {
    std::fill_n(reinterpret_cast<std::uint32_t*>(to), count, from_bits<std::uint32_t>(bits));
  } else {
    std::fill_n(reinterpret_cast<Bits*>(to), count, bits);
  }
}

}  // namespace

BlockRunner::BlockRunner(const Kernel& kernel, std::span<const std::span<const std::byte>> inputs,
                         Range positions, SimdTarget target)
    : kernel_(kernel),
      inputs_(inputs),
      positions_(positions),
      program_(CpuProgram::of(kernel, target)),
      result_(static_cast<std::size_t>(kernel.result)),
      block_(std::min({kBlockBytes / program_->widest_bytes, kMaxBlockElements,
                       round_up(positions.size(), kBlockPadding)})),
      places_(kernel.code.size()) {
  const std::size_t scalar_bytes = round_up(kernel.code.size() * kJitScalarBytes, 64);
  const std::size_t buffer_bytes = block_ * program_->widest_bytes + kBufferGap;
  memory_ = acquire_memory(scalar_bytes + program_->buffers * buffer_bytes);
  auto* memory = static_cast<std::byte*>(memory_.get());
  scalars_ = memory;
  loaders_.reserve(kernel.loads.size());

  for (std::size_t value = 0; value < kernel.code.size(); ++value) {
    const Instruction& instruction = kernel.code[value];
    const std::size_t buffer = program_->buffer_of[value];
    std::byte* place =
        buffer == CpuProgram::kNoBuffer ? nullptr : memory + scalar_bytes + buffer * buffer_bytes;
    places_[value] = place;
    if (instruction.is_scalar()) set_scalar(value, memory + value * kJitScalarBytes);
    if (!instruction.is_load()) continue;
    const Load& load = kernel.loads[instruction.source];
    const std::size_t bytes = size_of(instruction.type);
    const auto input =
        instruction.op == Op::iota ? std::span<const std::byte>() : inputs[load.input];
    loaders_.emplace_back(
        value, Loader(load.access, kernel.space, input.data(), input.size() / bytes, bytes, place));
  }
}

void BlockRunner::set_scalar(std::size_t value, std::byte* spread) {
  const Instruction& instruction = kernel_.code[value];
  const std::size_t bytes = size_of(instruction.type);
  Bits bits = 0;
  if (instruction.op == Op::constant) {
    bits = kernel_.scalars[instruction.source];
  } else {
    const Load& load = kernel_.loads[instruction.source];
    std::memcpy(&bits, &inputs_[load.input][static_cast<std::size_t>(load.access.base) * bytes],
                bytes);
  }
  if (places_[value] != nullptr)
    repeat(static_cast<std::byte*>(places_[value]), bits, bytes, block_);
  repeat(spread, bits, bytes, kJitScalarBytes / bytes);
}

void BlockRunner::run(Range positions, ResultMode delivery) {
  for (auto& [value, loader] : loaders_) places_[value] = const_cast<void*>(loader.load(positions));
  const std::size_t count = round_up(positions.size(), kBlockPadding);
  for (const CpuProgram::Step& step : program_->steps) {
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

bool BlockRunner::add_to(void* lanes, std::size_t position, std::size_t count) {
  if (!program_->code.can_add || count % kBlockPadding != 0) return false;
  void* const own_buffer = std::exchange(places_[result_], lanes);
  run({position, position + count}, ResultMode::add);
  places_[result_] = own_buffer;
  ready_ = {};
  return true;
}

void BlockRunner::store(std::byte* output, bool bypasses_caches) {
  const std::size_t bytes = size_of(kernel_.result_type());
  const std::size_t row = kernel_.space.back();
  const bool is_computed = is_elementwise(kernel_.code[result_].op);
  void* const own_buffer = places_[result_];
  for (std::size_t position = positions_.begin; position < positions_.end;) {
    std::size_t count = std::min(block_, positions_.end - position);
    if (row >= kLongRow && kernel_.space.size() > 1) count = std::min(count, row - position % row);
    // Padding may spill onto positions that are still to come, but not onto another thread's.
    std::byte* to = output + position * bytes;
    const std::size_t padded = round_up(count, kBlockPadding);
    if (is_computed) places_[result_] = position + padded <= positions_.end ? to : own_buffer;
    const bool streams = bypasses_caches && places_[result_] == to && padded == count &&
                         reinterpret_cast<std::uintptr_t>(to) % 32 == 0;
    run({position, position + count}, streams ? ResultMode::stream : ResultMode::store);
    if (places_[result_] != to) std::memcpy(to, places_[result_], count * bytes);
    position += count;
  }
  if (bypasses_caches) std::atomic_thread_fence(std::memory_order_seq_cst);
}

}  // namespace inspan::lazy
