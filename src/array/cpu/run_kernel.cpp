#include "array/cpu/run_kernel.h"

#include "array/cpu/epilogues.h"

namespace inspan::lazy {

void run_kernel(const Kernel& kernel, const CpuProgram& program,
                std::span<const std::span<const std::byte>> inputs, Range items,
                std::span<std::byte> output, SimdTarget target) {
  BlockRunner runner(kernel, program, inputs, positions_of(kernel, items));
  if (kernel.epilogue == Op::stored)
    return runner.store(output.data(), output.size() >= kStreamedBytes);
  const EpilogueWork work{kernel, runner, items,
                          kernel.has_totals() ? inputs[kernel.totals].data() : nullptr,
                          output.data()};
  if (kernel.epilogue == Op::reduce) reduce_values(work, target);
  if (kernel.epilogue == Op::scan) scan_values(work, target);
  if (kernel.epilogue == Op::count) count_values(work);
  if (kernel.epilogue == Op::compact) compact_values(work);
}

}  // namespace inspan::lazy
