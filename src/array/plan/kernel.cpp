#include "array/plan/kernel.h"

namespace inspan::lazy {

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
