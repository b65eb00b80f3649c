#include "array/fused/known_answer_test.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "array/fused/fused_task.h"
#include "array/fused/samples.h"
#include "core/elements.h"

namespace inspan::lazy {
namespace {

constexpr std::size_t kRowLength = 280;  // More than a group.
constexpr std::size_t kColumns = 7;
constexpr std::size_t kTile = 32;
/// For kernels that are not exact: how near is near, and how much of an output must be.
constexpr double kNearness = 1e-2;
constexpr double kShareIfSteady = 0.98;
constexpr double kShareOnDevice = 0.9;

bool is_inexact(const Instruction& instruction) {
  return may_round_otherwise(instruction.op, instruction.type);
}

/// A small kernel with the same source.
Kernel downscaled(Kernel kernel) {
  const Shape large = kernel.space;
  Shape& space = kernel.space;
  for (std::size_t axis = 0; axis < space.size(); ++axis) space[axis] = axis < 2 ? 3 : 1;
  space.back() = kRowLength;
  const Access dense = Access::dense(space);
  for (std::size_t at = 0; at < kernel.loads.size(); ++at) {
    Access& access = kernel.loads[at].access;
    const std::int64_t spread = access.is_dense(large) ? 1 : 2;
    access.base = static_cast<std::int64_t>(at);
    for (std::size_t axis = 0; axis < space.size(); ++axis) {
      Step& step = access.steps[axis];
      if (step.stride == 0) continue;
      step.stride = spread * dense.steps[axis].stride;
      if (step.extent != 0)
        step = {step.stride, static_cast<std::int64_t>(space[axis]), 1, step.wraps};
    }
  }
  ReduceSettings& folding = kernel.folding;
  const bool has_tiles = folding.tiles() > 1;
  const std::size_t inner = folding.around.inner > 1 ? kColumns : 1;
  folding.around = {1, element_count(space) / inner, inner};
  folding.tile = has_tiles ? kTile : folding.around.length;
  folding.bins = std::min<std::size_t>(folding.bins, 5);
  return kernel;
}

/// The kernel with each such result off by far more than any device's error.
Kernel perturbed(Kernel kernel, double sign) {
  std::vector<Instruction> code;
  std::vector<Value> moved;
  for (Instruction instruction : kernel.code) {
    for (std::size_t at = 0; at < instruction.arity; ++at) {
      instruction.operands[at] = moved[instruction.operand(at)];
    }
    code.push_back(instruction);
    if (is_inexact(instruction)) {
      const DType type = instruction.type;
      const double error = (type == DType::float32 ? 2e-5 : 1e-12) * sign *
                           static_cast<double>(1 + scrambled(code.size(), 5));
      const auto own = static_cast<Value>(code.size() - 1);
      code.push_back({.type = type, .source = static_cast<std::uint32_t>(kernel.scalars.size())});
      kernel.scalars.push_back(cast_bits(to_bits(1 + error), DType::float64, type));
      code.push_back({Op::multiply, type, type, 2, 0, {own, own + 1, kNoValue}});
    }
    moved.push_back(static_cast<Value>(code.size() - 1));
  }
  kernel.code = std::move(code);
  for (Value* value : {&kernel.result, &kernel.mask}) {
    if (*value != kNoValue) *value = moved[static_cast<std::size_t>(*value)];
  }
  return kernel;
}

class KnownAnswerTest {
 public:
  KnownAnswerTest(const Kernel& kernel, Job& trial) : kernel_(downscaled(kernel)), trial_(trial) {
    const std::size_t length = 2 * element_count(kernel_.space) + kernel_.loads.size();
    for (std::size_t at = 0; at < kernel_.inputs.size(); ++at) {
      const DType dtype = kernel_.inputs[at].dtype;
      const auto fraction = [&](std::size_t index) {
        return static_cast<double>(1 + scrambled(index + at * length, 997)) / 1000;
      };
      inputs_.push_back(is_float(dtype) ? sample_storage(dtype, length, fraction)
                                        : sample_digits(dtype, length, at));
    }
    output_bytes_ = FusedTask::output_bytes(kernel_);
    if (kernel_.epilogue == Op::compact) count_what_is_kept();
  }

  bool passes(DeviceSlot& slot, const Program& program) {
    if (output_bytes_ == 0) return true;
    const std::vector<std::byte> expected = task(kernel_).answer_on_cpu(trial_);
    const std::vector<std::byte> given = task(kernel_).answer_on(slot, program, trial_);
    if (std::ranges::none_of(kernel_.code, is_inexact)) {
      return share_near(expected, given, 0) == 1;
    }
    // What magnifies small errors, as a chaotic map does, has no known answer to hold a device to.
    return share_near(expected, given, kNearness) >= kShareOnDevice ||
           std::ranges::any_of(std::array{1.0, -1.0}, [&](double sign) {
             const auto other = task(perturbed(kernel_, sign)).answer_on_cpu(trial_);
             return share_near(expected, other, kNearness) < kShareIfSteady;
           });
  }

 private:
  [[nodiscard]] FusedTask task(const Kernel& kernel) const {
    return {kernel, inputs_, std::make_shared<Storage>(output_bytes_)};
  }

  void count_what_is_kept() {
    Kernel counting = kernel_;
    counting.epilogue = Op::reduce;
    counting.output_type = DType::int64;
    const std::size_t tiles = counting.folding.tiles();
    // The values become a side result, so that all of the code is still in use.
    std::swap(counting.result, counting.mask);
    const auto totals = std::make_shared<Storage>(tiles * sizeof(std::size_t));
    FusedTask(counting, inputs_, totals).run_on_cpu({0, tiles}, trial_);
    auto* counts = reinterpret_cast<std::size_t*>(totals->write());
    std::partial_sum(counts, counts + tiles, counts);
    inputs_[kernel_.totals] = totals;
    output_bytes_ = counts[tiles - 1] * size_of(kernel_.output_type);
  }

  /// All NaNs are alike, and so are the numbers that a device may flush to zero.
  [[nodiscard]] double share_near(std::span<const std::byte> expected,
                                  std::span<const std::byte> given, double nearness) const {
    return visit_type(kernel_.output_type, [&]<class T>(T) {
      const std::size_t count = expected.size() / sizeof(T);
      std::size_t near = 0;
      for (std::size_t at = 0; at < count; ++at) {
        const T x = reinterpret_cast<const T*>(expected.data())[at];
        const T y = reinterpret_cast<const T*>(given.data())[at];
        const double slack =
            std::is_integral_v<T> ? 0 : static_cast<double>(std::numeric_limits<T>::min());
        const double gap = std::abs(static_cast<double>(x) - static_cast<double>(y));
        if (x == y || (is_nan(x) && is_nan(y)) ||
            gap < slack + nearness * std::abs(static_cast<double>(x)))
          ++near;
      }
      return static_cast<double>(near) / static_cast<double>(count);
    });
  }

  Kernel kernel_;
  Job& trial_;
  std::vector<StoragePtr> inputs_;
  std::size_t output_bytes_ = 0;
};

}  // namespace

bool passes_known_answer_test(const Kernel& kernel, DeviceSlot& slot, const Program& program,
                              Job& trial) {
  return KnownAnswerTest(kernel, trial).passes(slot, program);
}

}  // namespace inspan::lazy
