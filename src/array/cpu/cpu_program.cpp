#include "array/cpu/cpu_program.h"

#include <algorithm>
#include <string>

#include "core/memory/lru_cache.h"
#include "core/system/per_process.h"

namespace inspan::lazy {
namespace {

constexpr std::size_t kNoStep = SIZE_MAX;

class Linker {
 public:
  Linker(const Kernel& kernel, SimdTarget target, bool uses_jit)
      : kernel_(kernel),
        code_(kernel.code),
        target_(target),
        step_of_(code_.size(), kNoStep),
        last_reader_(code_.size()),
        is_stored_(code_.size()) {
    for (std::size_t value = 0; value < code_.size(); ++value) {
      last_reader_[value] = value;
      each_operand(value, [&](std::size_t operand) { last_reader_[operand] = value; });
    }
    for (std::size_t value = 0; value < code_.size(); ++value) {
      if (is_elementwise(code_[value].op))
        add(value, uses_jit ? jit_lane_bytes(code_[value], target) : 0);
    }
  }

  /// Null if the JIT's code cannot be run.
  std::shared_ptr<const CpuProgram> link() {
    auto program = std::make_shared<CpuProgram>();
    find_stored_values();
    assign_buffers(*program);
    std::vector<JitRun> runs;
    std::ranges::copy_if(steps_, std::back_inserter(runs), is_compiled);
    if (!runs.empty()) program->code = compile_runs(kernel_, runs, is_stored_, target_);
    if (program->code.loops.size() != runs.size()) return nullptr;

    auto loop = program->code.loops.begin();
    for (const JitRun& step : steps_) {
      const std::size_t value = step.values[0];
      const auto interpret = is_from_library(code_[value].op) ? library_step : arithmetic_step;
      program->steps.push_back(
          is_compiled(step) ? CpuProgram::Step{.loop = *loop++}
                            : CpuProgram::Step{nullptr, interpret(code_[value], target_), value});
    }
    program->moves = &Moves::of(target_);
    program->is_one_pass = steps_.size() <= 1;
    for (std::size_t value = 0; value < code_.size(); ++value) {
      const bool is_passing = code_[value].is_load() || static_cast<Value>(value) == kernel_.result;
      if (is_stored_[value] && (code_[value].is_scalar() || !is_passing))
        program->is_one_pass = false;
    }
    return program;
  }

 private:
  static bool is_compiled(const JitRun& step) { return step.lane_bytes != 0; }

  template <class Visit>
  void each_operand(std::size_t value, const Visit& visit) const {
    for (std::size_t at = 0; at < code_[value].arity; ++at) visit(code_[value].operand(at));
  }

  /// Joins the instruction to the last loop if it can. A loop ends where registers would run out.
  void add(std::size_t value, std::size_t lane_bytes) {
    std::erase_if(in_registers_, [&](std::size_t held) { return last_reader_[held] <= value; });
    const std::size_t open = steps_.empty() ? 0 : steps_.back().lane_bytes;
    const bool fits = open == lane_bytes || open == kAnyLanes || lane_bytes == kAnyLanes;
    if (lane_bytes == 0 || open == 0 || !fits || in_registers_.size() == kJitRegisters) {
      steps_.push_back({{}, lane_bytes});
      in_registers_.clear();
    }
    steps_.back().values.push_back(value);
    steps_.back().lane_bytes = std::max(steps_.back().lane_bytes, lane_bytes);
    step_of_[value] = steps_.size() - 1;
    in_registers_.push_back(value);
  }

  void find_stored_values() {
    for (std::size_t value = 0; value < code_.size(); ++value) {
      each_operand(value, [&](std::size_t operand) {
        const bool is_spread = code_[operand].is_scalar() && is_compiled(steps_[step_of_[value]]);
        if (step_of_[operand] != step_of_[value] && !is_spread) is_stored_[operand] = true;
      });
      // A complex number fills two vectors, and so is never in a register.
      if (is_result(value) || code_[value].op == Op::complex) is_stored_[value] = true;
    }
  }

  [[nodiscard]] bool is_result(std::size_t value) const {
    return static_cast<Value>(value) == kernel_.result || static_cast<Value>(value) == kernel_.mask;
  }

  /// A buffer is free again after the step that last reads it, so no step writes what it reads.
  void assign_buffers(CpuProgram& program) const {
    program.buffer_of.assign(code_.size(), CpuProgram::kNoBuffer);
    for (std::size_t value = 0; value < code_.size(); ++value) {
      program.widest_bytes = std::max(program.widest_bytes, size_of(code_[value].type));
      if (is_stored_[value] && step_of_[value] == kNoStep)
        program.buffer_of[value] = program.buffers++;
    }
    std::vector<std::size_t> free;
    std::vector<std::vector<std::size_t>> freed_after(steps_.size());
    for (std::size_t step = 0; step < steps_.size(); ++step) {
      for (const std::size_t value : steps_[step].values) {
        if (!is_stored_[value]) continue;
        if (free.empty()) free.push_back(program.buffers++);
        program.buffer_of[value] = free.back();
        if (!is_result(value)) freed_after[step_of_[last_reader_[value]]].push_back(free.back());
        free.pop_back();
      }
      free.insert(free.end(), freed_after[step].begin(), freed_after[step].end());
    }
  }

  const Kernel& kernel_;
  const std::vector<Instruction>& code_;
  SimdTarget target_;
  std::vector<JitRun> steps_;  // With no lane_bytes, one instruction for the interpreter.
  std::vector<std::size_t> step_of_;
  std::vector<std::size_t> last_reader_;
  std::vector<std::size_t> in_registers_;
  std::vector<bool> is_stored_;
};

}  // namespace

std::shared_ptr<const CpuProgram> CpuProgram::of(const Kernel& kernel, SimdTarget target) {
  static_assert(std::has_unique_object_representations_v<Instruction>);
  const bool uses_jit = jit_is_wanted(target);
  const std::array<Value, 5> head = {kernel.result, kernel.mask, static_cast<Value>(target),
                                     uses_jit ? 1 : 0, jit_prefetches(kernel) ? 1 : 0};
  std::string key(reinterpret_cast<const char*>(head.data()), sizeof head);
  key.append(reinterpret_cast<const char*>(kernel.code.data()),
             kernel.code.size() * sizeof(Instruction));

  auto& programs = per_process<LruCache<const CpuProgram, 512>>();
  std::shared_ptr<const CpuProgram> program = programs.find(key);
  if (program != nullptr) return program;
  program = Linker(kernel, target, uses_jit).link();
  if (program == nullptr) program = Linker(kernel, target, false).link();
  programs.keep(key, program);
  return program;
}

}  // namespace inspan::lazy
