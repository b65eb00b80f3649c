#include "array/fused/known_answer_test.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <cstring>
#include <numeric>

#include "array/fused/fused_task.h"
#include "array/fused/samples.h"
#include "core/elements.h"

namespace inspan::lazy {
namespace {

constexpr std::size_t kRowLength = 288;  // More than a group, and whole packs.
constexpr std::size_t kColumns = 9;
constexpr std::size_t kTile = 160;
/// For kernels that are not exact. An element may be off by this share of itself, and by this many
/// times what the perturbations move it. One that they move by more than the last is not judged.
constexpr double kNearness = 1e-5;
constexpr double kSensitivities = 2;
constexpr double kUnsteady = 1e-2;
constexpr std::size_t kPerturbations = 4;

bool is_inexact(const Instruction& instruction) {
  return may_round_otherwise(instruction.op, instruction.type);
}

/// A small kernel of the same form.
Kernel downscaled(Kernel kernel, const KernelForm& form) {
  Shape& space = kernel.space;
  for (std::size_t axis = 0; axis < space.size(); ++axis)
    space[axis] = axis == 0 || axis + KernelForm::kNudgedAxes >= space.size() ? 3 : 1;
  space.back() = kRowLength;
  const Access dense = Access::dense(space);
  for (std::size_t at = 0; at < kernel.loads.size(); ++at) {
    Access& access = kernel.loads[at].access;
    access.base = static_cast<std::int64_t>(at * form.pack);
    for (std::size_t axis = 0; axis < space.size(); ++axis) {
      Step& step = access.steps[axis];
      const StepForm& own = form.loads[at].steps[axis];
      if (own.stride == StepForm::Stride::other)
        step.stride = dense.steps[axis].stride * (form.loads[at].follows_space ? 1 : 2);
      if (own.edge == StepForm::Edge::none) continue;
      step.extent = static_cast<std::int64_t>(space[axis]);
      step.shift = own.nudge != 0 ? own.nudge : 1;
      if (step.wraps) step.shift = (step.shift + step.extent) % step.extent;
    }
  }
  ReduceSettings& folding = kernel.folding;
  const bool has_tiles = folding.tiles() > 1;
  const std::size_t inner = folding.around.inner > 1 ? kColumns : 1;
  folding.around = {1, element_count(space) / inner, inner};
  folding.tile = has_tiles ? kTile / inner : folding.around.length;
  folding.runs = 2;
  folding.bins = std::min<std::size_t>(folding.bins, 5);
  return kernel;
}

/// The kernel with each such result off by far more than any device's error.
Kernel perturbed(Kernel kernel, std::size_t seed) {
  const double sign = seed % 2 == 0 ? 1 : -1;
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
                           static_cast<double>(1 + scrambled(code.size() + (seed << 32), 5)) *
                           (seed >= 2 && scrambled(code.size(), 2) == 1 ? -1 : 1);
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
  for (Value& side : kernel.side_results) side = moved[static_cast<std::size_t>(side)];
  return kernel;
}

class KnownAnswerTest {
 public:
  KnownAnswerTest(const Kernel& kernel, std::shared_ptr<const DeviceCode> code, Job& trial)
      : kernel_(downscaled(kernel, code->form)), code_(std::move(code)), trial_(trial) {
    const std::size_t length =
        2 * element_count(kernel_.space) + kernel_.loads.size() * code_->form.pack;
    for (std::size_t at = 0; at < kernel_.inputs.size(); ++at) {
      const DType dtype = kernel_.inputs[at].dtype;
      const auto fraction = [&](std::size_t index) {
        return static_cast<double>(1 + scrambled(index + at * length, 997)) / 1000;
      };
      inputs_.push_back(has_fractions(dtype) ? sample_storage(dtype, length, fraction)
                                             : sample_digits(dtype, length, at));
    }
    output_bytes_ = FusedTask::output_bytes(kernel_);
    if (kernel_.epilogue == Op::compact) count_what_is_kept();
  }

  bool passes(DeviceSlot& slot, const Program& program) {
    if (output_bytes_ == 0) return true;
    const std::vector<Number> expected = numbers_of(task(kernel_).answer_on_cpu(trial_));
    const std::vector<Number> given = numbers_of(task(kernel_).answer_on(slot, program, trial_));
    if (expected == given) return true;
    const bool is_exact = std::ranges::none_of(kernel_.code, is_inexact);
    std::vector<Number> sensitivities(expected.size());
    for (std::size_t seed = 0; !is_exact && seed < kPerturbations; ++seed) {
      const std::vector<Number> other =
          numbers_of(task(perturbed(kernel_, seed)).answer_on_cpu(trial_));
      for (std::size_t at = 0; at < other.size(); ++at)
        sensitivities[at] = std::max(sensitivities[at], gap(expected[at], other[at]));
    }
    std::size_t unsteady = 0;
    std::size_t wrong = 0;
    for (std::size_t at = 0; at < expected.size(); ++at) {
      const Number size = std::isfinite(expected[at]) ? std::abs(expected[at]) : 0;
      if (sensitivities[at] > kUnsteady * size) {
        ++unsteady;
      } else if (gap(expected[at], given[at]) >
                 (is_exact ? 0 : kNearness * size + kSensitivities * sensitivities[at])) {
        ++wrong;
      }
    }
    // Where errors are magnified, as in a chaotic map, some elements only seem steady by chance.
    return wrong <= (2 * unsteady > expected.size() ? unsteady / 4 : 0);
  }

 private:
  /// Holds every element type exactly.
  using Number = long double;

  /// All NaNs are alike.
  static Number gap(Number x, Number y) {
    if (x == y || (std::isnan(x) && std::isnan(y))) return 0;
    return std::isnan(x - y) ? HUGE_VALL : std::abs(x - y);
  }

  [[nodiscard]] FusedTask task(const Kernel& kernel) const {
    OutputStorages outputs = {std::make_shared<Storage>(output_bytes_)};
    for (const Value side : kernel.side_results)
      outputs.push_back(
          std::make_shared<Storage>(element_count(kernel.space) * size_of(kernel.type_of(side))));
    return {std::make_shared<Kernel>(kernel), inputs_, outputs, code_};
  }

  void count_what_is_kept() {
    Kernel counting = kernel_;
    counting.epilogue = Op::reduce;
    counting.output_type = DType::int64;
    const std::size_t tiles = counting.folding.tiles();
    // The values become a side result, so that all of the code is still in use.
    std::swap(counting.result, counting.mask);
    const auto totals = std::make_shared<Storage>(tiles * sizeof(std::size_t));
    FusedTask(std::make_shared<Kernel>(counting), inputs_, {totals}).run_on_cpu({0, tiles}, trial_);
    auto* counts = reinterpret_cast<std::size_t*>(totals->write());
    std::partial_sum(counts, counts + tiles, counts);
    inputs_[kernel_.totals] = totals;
    output_bytes_ = counts[tiles - 1] * size_of(kernel_.output_type);
  }

  /// Of all outputs. What a device may flush to zero is zero.
  [[nodiscard]] std::vector<Number> numbers_of(const std::vector<std::byte>& answer) const {
    std::vector<Number> numbers;
    std::span<const std::byte> rest = answer;
    const auto take = [&](DType dtype, std::size_t count) {
      const DType part = real_type(dtype);
      const Number tiny = part == DType::float64 ? DBL_MIN : FLT_MIN;
      for (count *= is_complex(dtype) ? 2 : 1; count > 0; --count) {
        Bits bits = 0;
        std::memcpy(&bits, rest.data(), size_of(part));
        rest = rest.subspan(size_of(part));
        const Number number =
            is_float(part)
                ? static_cast<Number>(from_bits<double>(cast_bits(bits, part, DType::float64)))
                : static_cast<Number>(cast_bits(bits, part, DType::int64));
        numbers.push_back(std::abs(number) < tiny ? 0 : number);
      }
    };
    take(kernel_.output_type, output_bytes_ / size_of(kernel_.output_type));
    for (const Value side : kernel_.side_results)
      take(kernel_.type_of(side), element_count(kernel_.space));
    return numbers;
  }

  Kernel kernel_;
  std::shared_ptr<const DeviceCode> code_;
  Job& trial_;
  std::vector<StoragePtr> inputs_;
  std::size_t output_bytes_ = 0;
};

}  // namespace

bool passes_known_answer_test(const Kernel& kernel, std::shared_ptr<const DeviceCode> code,
                              DeviceSlot& slot, const Program& program, Job& trial) {
  return KnownAnswerTest(kernel, std::move(code), trial).passes(slot, program);
}

}  // namespace inspan::lazy
