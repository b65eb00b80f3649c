#include "array/fused/wide_sums.h"

#include <algorithm>

namespace inspan::lazy {
namespace {

bool folds_in_float64(const Kernel& kernel) {
  return (kernel.epilogue == Op::reduce || kernel.epilogue == Op::scan) &&
         total_type(kernel.folding.fold, kernel.result_type()) == DType::float64;
}

}  // namespace

std::string_view wide_function(const Instruction& instruction) {
  const bool gives_wide = instruction.type == DType::float64;
  if (instruction.op == Op::add && gives_wide) return "wide_add";
  if (instruction.op == Op::divide && gives_wide) return "wide_divide";
  if (instruction.op != Op::cast) return {};
  if (gives_wide) return instruction.operand_type == DType::float32 ? "widened" : "";
  return instruction.type == DType::float32 && instruction.operand_type == DType::float64
             ? "narrowed"
             : "";
}

bool only_sums_in_float64(const Kernel& kernel) {
  bool sums = folds_in_float64(kernel);
  if (sums ? kernel.folding.fold != Fold::sum
           : kernel.epilogue != Op::stored && kernel.output_type == DType::float64)
    return false;
  for (const Instruction& instruction : kernel.code) {
    if (instruction.type == DType::complex128) return false;
    const bool is_wide =
        instruction.type == DType::float64 || instruction.operand_type == DType::float64;
    if (is_wide && instruction.arity > 0 && wide_function(instruction).empty()) return false;
    sums = sums || (is_wide && wide_function(instruction) == "narrowed");
  }
  return sums;
}

bool needs_float64(const Kernel& kernel) {
  const bool uses = kernel.output_type == DType::float64 || folds_in_float64(kernel) ||
                    std::ranges::any_of(kernel.code, [](const Instruction& instruction) {
                      return real_type(instruction.type) == DType::float64;
                    });
  return uses && !only_sums_in_float64(kernel);
}

}  // namespace inspan::lazy
