#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "array/fused/kernel_form.h"

// Every shape, stride and scalar of a kernel is a word of a table, from which a launch takes its
// arguments.
namespace inspan::lazy {

/// Where each word lies.
class TableLayout {
 public:
  /// A divisor is three words: itself, and a factor and a shift that divide what is below 2^31.
  static constexpr std::size_t kDivisorWords = 3;
  enum InputWord : std::uint8_t { kLength, kIsGiven, kNumber, kInputWords };
  enum StepWord : std::uint8_t { kStride, kExtent, kShift, kStepWords };

  explicit TableLayout(const Kernel& kernel)
      : axes_(kernel.space.size()),
        inputs_(scalar(kernel.scalars.size())),
        loads_(inputs_ + kInputWords * kernel.inputs.size()) {}

  /// Divisors.
  [[nodiscard]] static std::size_t band_size() { return 0; }
  [[nodiscard]] static std::size_t extent(std::size_t axis) { return 5 + 4 * axis; }

  [[nodiscard]] static std::size_t band_row() { return kDivisorWords; }
  [[nodiscard]] static std::size_t band_row_bits() { return kDivisorWords + 1; }
  [[nodiscard]] static std::size_t own_stride(std::size_t axis) {
    return extent(axis) + kDivisorWords;
  }
  [[nodiscard]] std::size_t scalar(std::size_t which) const { return extent(axes_) + which; }
  [[nodiscard]] std::size_t input(std::size_t which, InputWord word) const {
    return inputs_ + kInputWords * which + word;
  }
  [[nodiscard]] std::size_t base(std::size_t load) const {
    return loads_ + load * (1 + kStepWords * axes_);
  }
  [[nodiscard]] std::size_t step(std::size_t load, std::size_t axis, StepWord word) const {
    return base(load) + 1 + kStepWords * axis + word;
  }

 private:
  std::size_t axes_;
  std::size_t inputs_;
  std::size_t loads_;
};

/// In elements: which is first in the input's buffer, and how many the whole input has.
struct InputExtent {
  std::int64_t origin = 0;
  std::int64_t length = 0;
  std::optional<Bits> number{};  ///< Given instead of a buffer.
};

SmallVector<std::int64_t, 128> argument_table(const Kernel& kernel, const Band& band,
                                              std::span<const InputExtent> inputs);

}  // namespace inspan::lazy
