#include "array/fused/argument_table.h"

#include <algorithm>
#include <bit>

namespace inspan::lazy {

SmallVector<std::int64_t, 128> argument_table(const Kernel& kernel, const Band& band,
                                              std::span<const InputExtent> inputs) {
  SmallVector<std::int64_t, 128> table;
  const auto add = [&](auto... words) { (table.push_back(static_cast<std::int64_t>(words)), ...); };
  // Granlund and Montgomery 1994, for 31 bits.
  const auto add_divisor = [&](std::size_t divisor) {
    const std::size_t shift = 31 + std::min<std::size_t>(std::bit_width(divisor - 1), 31);
    add(divisor, (std::size_t{1} << shift) / divisor + 1, shift);
  };
  add_divisor(band.size());
  add(band.row, band.row_bits);
  const Access dense = Access::dense(kernel.space);
  for (std::size_t axis = 0; axis < kernel.space.size(); ++axis) {
    add_divisor(kernel.space[axis]);
    add(dense.steps[axis].stride);
  }
  table.insert(table.end(), kernel.scalars.begin(), kernel.scalars.end());
  for (const InputExtent& input : inputs)
    add(input.length, input.number.has_value(), input.number.value_or(0));
  for (const Load& load : kernel.loads) {
    add(load.access.base - (load.input == Load::kIndexItself ? 0 : inputs[load.input].origin));
    for (const Step& step : load.access.steps) add(step.stride, step.extent, step.shift);
  }
  return table;
}

}  // namespace inspan::lazy
