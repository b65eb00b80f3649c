#include "array/fused/kernel_form.h"

#include <algorithm>
#include <bit>

#include "core/elements.h"
#include "device/dialect.h"

namespace inspan::lazy {
namespace {

/// Leaves room for the threads and rows that lie past the end.
constexpr double kShortLimit = 0x1p31 - 0x1p22;
/// Longer code is bound by its arithmetic, and copies of it would only be slow to compile.
constexpr std::size_t kMostUnrolledInstructions = 384;
/// Less work takes a launch's latency in any form, so it has the one that needs compiling least
/// often.
constexpr std::size_t kFewestSpecialised = 65536;

std::int16_t nudge_of(const Step& step, std::size_t own_extent) {
  constexpr std::int64_t kLargest = KernelForm::kLargestNudge;
  if (step.extent <= 2 * kLargest || std::cmp_not_equal(step.extent, own_extent)) return 0;
  const std::int64_t shift =
      step.wraps && step.shift > kLargest ? step.shift - step.extent : step.shift;
  return static_cast<std::int16_t>(std::abs(shift) <= kLargest ? shift : 0);
}

/// The most that an index, or any part of one, can come to.
double reach_of(const Access& access, const Shape& space) {
  auto reach = static_cast<double>(access.base);
  for (std::size_t axis = 0; axis < space.size(); ++axis) {
    const Step& step = access.steps[axis];
    const auto extent = static_cast<double>(space[axis]);
    reach += static_cast<double>(std::abs(step.stride)) *
             (std::max(extent, static_cast<double>(step.extent)) - 1);
    reach = std::max(reach, extent + std::abs(static_cast<double>(step.shift)));
  }
  return reach;
}

LoadForm form_of(const Access& access, const Access& dense, const Shape& space, bool has_nudges) {
  LoadForm form{.follows_space = !access.is_uniform(), .steps = {}};
  for (std::size_t axis = 0; axis < space.size(); ++axis) {
    const Step& step = access.steps[axis];
    StepForm& own = form.steps.emplace_back();
    form.follows_space = form.follows_space && step.stride == dense.steps[axis].stride;
    if (step.stride == 0) continue;
    own.stride = step.stride == 1 ? StepForm::Stride::unit : StepForm::Stride::other;
    if (step.extent == 0) continue;
    own.edge = step.wraps ? StepForm::Edge::wraps : StepForm::Edge::clamps;
    if (has_nudges && axis + KernelForm::kNudgedAxes >= space.size())
      own.nudge = nudge_of(step, space[axis]);
  }
  return form;
}

/// The axis before the last along which a load is dense, unless it is so along the last or stays.
std::size_t transposed_axis(const LoadForm& load) {
  if (load.steps.back().stride != StepForm::Stride::other) return KernelForm::kNoBand;
  const auto unit = std::ranges::find(load.steps, StepForm::Stride::unit, &StepForm::stride);
  return unit == load.steps.end() ? KernelForm::kNoBand
                                  : static_cast<std::size_t>(unit - load.steps.begin());
}

/// Whether no pack would cross a row's end, and every load is better or no worse for packs.
bool suits_packs(const Kernel& kernel, const KernelForm& form, std::size_t pack) {
  const auto is_whole = [&](auto count) { return static_cast<std::size_t>(count) % pack == 0; };
  if (kernel.space.size() > 1 && !is_whole(kernel.space.back())) return false;
  for (std::size_t at = 0; at < kernel.loads.size(); ++at) {
    const Access& access = kernel.loads[at].access;
    const StepForm& last = form.loads[at].steps.back();
    if (kernel.loads[at].input == Load::kIndexItself || last.stride == StepForm::Stride::none ||
        transposed_axis(form.loads[at]) != KernelForm::kNoBand)
      continue;
    const bool has_awkward_edge =
        last.edge != StepForm::Edge::none &&
        (last.nudge == 0 || std::cmp_greater_equal(std::abs(last.nudge), pack) ||
         !is_whole(kernel.space.back()));
    if (last.stride != StepForm::Stride::unit || has_awkward_edge || !is_whole(access.base) ||
        !std::all_of(access.steps.begin(), access.steps.end() - 1,
                     [&](const Step& step) { return is_whole(step.stride); }))
      return false;
  }
  return true;
}

}  // namespace

Band::Band(const Shape& space, std::size_t axis) {
  if (axis == KernelForm::kNoBand) return;
  for (std::size_t later = axis + 1; later < space.size(); ++later) row *= space[later];
  row_bits = std::bit_width(std::min<std::size_t>(space[axis], 8) - 1);
}

KernelForm::KernelForm(const Kernel& kernel) {
  const Access dense = Access::dense(kernel.space);
  const bool is_large = element_count(kernel.space) >= kFewestSpecialised;
  const bool is_large_map = is_large && kernel.epilogue == Op::stored;
  std::size_t widest = size_of(kernel.output_type);
  for (const Value side : kernel.side_results)
    widest = std::max(widest, size_of(kernel.type_of(side)));
  for (const Load& load : kernel.loads) {
    const LoadForm& form = loads.emplace_back(form_of(load.access, dense, kernel.space, is_large));
    is_short = is_short && reach_of(load.access, kernel.space) < kShortLimit;
    if (load.input == Load::kIndexItself) continue;
    if (form.steps.back().stride == StepForm::Stride::unit)
      widest = std::max(widest, size_of(kernel.inputs[load.input].dtype));
    if (is_large_map && band_axis == kNoBand) band_axis = transposed_axis(form);
  }
  const std::size_t positions = element_count(kernel.space) + Band(kernel.space, band_axis).size();
  is_short = is_short && static_cast<double>(positions) < kShortLimit;
  if (!is_large_map) return;

  const std::size_t elements = std::min(
      kPackBytes / widest,
      std::bit_floor(std::max<std::size_t>(kMostUnrolledInstructions / kernel.code.size(), 1)));
  for (pack = elements; pack > 1 && !suits_packs(kernel, *this, pack);) pack /= 2;
  repeats = elements / pack;
  for (std::size_t at = 0; pack > 1 && at < loads.size(); ++at) {
    loads[at].is_packed = kernel.loads[at].input != Load::kIndexItself &&
                          loads[at].steps.back().stride == StepForm::Stride::unit;
  }
}

}  // namespace inspan::lazy
