#include "array/plan/kernel.h"

#include <algorithm>

#include "core/elements.h"

namespace inspan::lazy {

std::size_t item_count(const Kernel& kernel) {
  const ReduceSettings& folding = kernel.folding;
  if (kernel.epilogue == Op::stored) return ceil_div(element_count(kernel.space), kMapItem);
  return folding.around.outer * (kernel.splits_into_tiles() ? folding.tiles() : 1) *
         (kernel.epilogue == Op::reduce ? folding.around.inner : 1);
}

Range positions_of(const Kernel& kernel, Range items) {
  if (kernel.epilogue == Op::stored)
    return {items.begin * kMapItem, std::min(items.end * kMapItem, element_count(kernel.space))};
  const ReduceSettings& folding = kernel.folding;
  const auto [outer, length, inner] = folding.around;
  if (!kernel.splits_into_tiles())
    return {items.begin * length * inner, items.end * length * inner};
  const std::size_t tiles = folding.tiles();
  const std::size_t columns = kernel.epilogue == Op::reduce ? inner : 1;
  const std::size_t first = items.begin / columns;
  const std::size_t last = (items.end - 1) / columns;
  Range positions{
      (first / tiles * length + first % tiles * folding.tile) * inner,
      (last / tiles * length + std::min(length, (last % tiles + 1) * folding.tile)) * inner};
  if (first == last) {
    positions.begin += items.begin % columns;
    positions.end -= columns - 1 - (items.end - 1) % columns;
  }
  return positions;
}

Kernel kernel_for(const Kernel& kernel, Value result) {
  const auto last = static_cast<std::size_t>(result);
  std::vector<bool> is_needed(last + 1);
  is_needed[last] = true;
  for (std::size_t value = last + 1; value-- > 0;) {
    const Instruction& instruction = kernel.code[value];
    for (std::size_t at = 0; is_needed[value] && at < instruction.arity; ++at)
      is_needed[instruction.operand(at)] = true;
  }

  Kernel part;
  part.space = kernel.space;
  part.inputs = kernel.inputs;
  std::vector<Value> moved(last + 1);
  for (std::size_t value = 0; value <= last; ++value) {
    if (!is_needed[value]) continue;
    Instruction instruction = kernel.code[value];
    for (std::size_t at = 0; at < instruction.arity; ++at)
      instruction.operands[at] = moved[instruction.operand(at)];
    moved[value] = part.append(instruction, kernel);
  }
  part.result = moved[last];
  part.output_type = part.result_type();
  return part;
}

Value Kernel::append(Instruction instruction, const Kernel& from) {
  if (instruction.op == Op::constant) {
    scalars.push_back(from.scalars[instruction.source]);
    instruction.source = static_cast<std::uint32_t>(scalars.size() - 1);
  } else if (instruction.is_load() || instruction.op == Op::element) {
    loads.push_back(from.loads[instruction.source]);
    instruction.source = static_cast<std::uint32_t>(loads.size() - 1);
  }
  code.push_back(instruction);
  return static_cast<Value>(code.size() - 1);
}

}  // namespace inspan::lazy
