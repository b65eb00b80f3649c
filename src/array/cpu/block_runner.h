#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <span>

#include "array/cpu/cpu_program.h"
#include "array/cpu/loads.h"

namespace inspan::lazy {

/// Computes a kernel's values for one thread, a block at a time.
class BlockRunner {
 public:
  /// `positions` are all that will be asked for.
  BlockRunner(const Kernel& kernel, const CpuProgram& program,
              std::span<const std::span<const std::byte>> inputs, Range positions);
  BlockRunner(const BlockRunner&) = delete;
  BlockRunner& operator=(const BlockRunner&) = delete;
  ~BlockRunner() = default;

  /// The most positions in a block: a multiple of kBlockPadding.
  [[nodiscard]] std::size_t block() const { return block_; }

  /// Writes the result for all the positions. `output` is where position 0 would go.
  void store(std::byte* output, bool bypasses_caches);

  /// The results from `position` on, of which `count` are wanted, at most a block. With
  /// `looks_ahead`, a short request computes a whole block, for those that follow it. No more than
  /// `count` may be read.
  template <class T>
  const T* read(std::size_t position, std::size_t count, bool looks_ahead = true) {
    if (lying_ != nullptr) return static_cast<const T*>(lying_) + position;
    if (position < ready_.begin || position + count > ready_.end) {
      const bool is_short = looks_ahead && count <= block_ / 4;
      run({position, is_short ? std::min(positions_.end, position + block_) : position + count});
    }
    return static_cast<const T*>(places_[result_]) + (position - ready_.begin);
  }

  /// Adds the results to ReduceSettings::kLanes totals as they are computed, which keeps memory
  /// busy throughout. Gives how many of the `count` it took: none unless the JIT has code for that.
  std::size_t add_to(void* lanes, std::size_t position, std::size_t count);

  /// Whether reads cost nothing and stay valid, as the result is just an input.
  [[nodiscard]] bool is_lying() const { return lying_ != nullptr; }

  /// For the block of the last `read`, if that did not look ahead.
  [[nodiscard]] const std::uint8_t* mask() const {
    return static_cast<const std::uint8_t*>(places_[static_cast<std::size_t>(kernel_.mask)]);
  }

 private:
  void set_scalar(std::size_t value, std::byte* spread);
  void run(Range positions, ResultMode delivery = ResultMode::store);

  const Kernel& kernel_;
  std::span<const std::span<const std::byte>> inputs_;
  Range positions_;
  const CpuProgram& program_;
  std::size_t result_;
  std::size_t block_;
  std::shared_ptr<void> memory_;
  const std::byte* scalars_ = nullptr;
  SmallVector<void*, 32> places_;  // Of each value's block.
  SmallVector<std::pair<std::size_t, Loader>, 6> loaders_;
  Range ready_;
  const void* lying_ = nullptr;  // The result, if it is just an input.
  // Otherwise one loop goes from the inputs to the result, however long they are.
  bool needs_blocks_ = !program_.is_one_pass;
  alignas(64) std::array<std::byte, 32 << 10> own_memory_;  // Spares a short kernel an allocation.
};

}  // namespace inspan::lazy
