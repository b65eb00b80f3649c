#include "array/plan/merging.h"

#include <algorithm>

#include "core/elements.h"

namespace inspan::lazy {

namespace {

constexpr std::size_t kMaxMerged = 4;

bool is_map(const Stage& stage) {
  return stage.kernel && stage.kernel->epilogue == Op::stored &&
         element_count(stage.kernel->space) > 1;
}

/// One stage and those that have joined it.
class MergedMap {
 public:
  explicit MergedMap(Stage& first) : first_(first), terms_{first.term} {}

  bool try_to_add(Stage& next) {
    if (!first_.kernel || !next.kernel || !can_add(*first_.kernel, next, *next.kernel))
      return false;
    Kernel& kernel = *first_.kernel;
    const Kernel& other = *next.kernel;
    std::vector<Value> moved;
    for (Instruction instruction : other.code) {
      for (std::size_t at = 0; at < instruction.arity; ++at)
        instruction.operands[at] = moved[instruction.operand(at)];
      const bool reads = instruction.op == Op::load || instruction.op == Op::element;
      const std::size_t input = reads ? other.loads[instruction.source].input : instruction.source;
      if (const std::size_t member = reads ? member_of(next.inputs[input]) : terms_.size();
          member < terms_.size()) {
        moved.push_back(member == 0 ? kernel.result : kernel.side_results[member - 1]);
        continue;
      }
      if (looks_up(instruction.op))
        instruction.source =
            static_cast<std::uint32_t>(input_for(next.inputs[input], other.inputs[input], kernel));
      moved.push_back(kernel.append(instruction, other));
      if (reads)
        kernel.loads.back().input = input_for(next.inputs[input], other.inputs[input], kernel);
    }
    kernel.side_results.push_back(moved[static_cast<std::size_t>(other.result)]);
    next.kernel.reset();
    next.inputs = {first_.term};
    next.side_output = terms_.size();
    terms_.push_back(next.term);
    return true;
  }

 private:
  [[nodiscard]] std::size_t member_of(std::size_t term) const {
    return static_cast<std::size_t>(std::ranges::find(terms_, term) - terms_.begin());
  }

  [[nodiscard]] bool can_add(const Kernel& kernel, const Stage& next, const Kernel& other) const {
    // A task's outputs all go to the host or all stay.
    if (!is_map(first_) || !is_map(next) || terms_.size() == kMaxMerged ||
        kernel.space != other.space ||
        (first_.reason == Reason::wanted) != (next.reason == Reason::wanted) ||
        kernel.loads.size() + kernel.inputs.size() + other.loads.size() + other.inputs.size() >
            kMaxLoads) {
      return false;
    }
    // What the kernel makes, it has only at the point in hand.
    for (std::size_t input = 0; input < next.inputs.size(); ++input) {
      if (member_of(next.inputs[input]) == terms_.size()) continue;
      const auto reads_elsewhere = [&](const Load& load) {
        return load.input == input && (load.access.base != 0 || !load.access.is_dense(other.space));
      };
      if (other.inputs[input].is_read_whole || std::ranges::any_of(other.loads, reads_elsewhere))
        return false;
    }
    return true;
  }

  std::size_t input_for(std::size_t term, const KernelInput& input, Kernel& kernel) {
    const auto at = static_cast<std::size_t>(
        std::find(first_.inputs.begin(), first_.inputs.end(), term) - first_.inputs.begin());
    if (at == first_.inputs.size()) {
      first_.inputs.push_back(term);
      kernel.inputs.push_back(input);
    }
    kernel.inputs[at].is_read_whole |= input.is_read_whole;
    return at;
  }

  Stage& first_;
  std::vector<std::size_t> terms_;
};

}  // namespace

void merge_maps(std::vector<Stage>& stages) {
  for (std::size_t at = 0; at + 1 < stages.size();) {
    MergedMap merged(stages[at]);
    for (++at; at < stages.size() && merged.try_to_add(stages[at]);) ++at;
  }
}

}  // namespace inspan::lazy
