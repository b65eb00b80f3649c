#include "array/plan/evaluation.h"

#include <algorithm>

#include "array/fused/fused_task.h"
#include "array/plan/context.h"
#include "array/primitives/primitives.h"
#include "core/cpu.h"
#include "core/elements.h"
#include "core/fail.h"
#include "inspan/expr.h"
#include "schedule/executor.h"

namespace inspan {
namespace lazy {
namespace {

/// The system would promise the memory, and end the process on finding that it has none.
void require_room(const Node& node) {
  static const std::size_t memory = physical_memory_bytes();
  if (node.bytes() <= memory) return;
  fail(ErrorCode::too_large, "an array of {} and shape {} needs {} MiB, and this machine has {}",
       name_of(node.dtype), to_text(node.shape), node.bytes() / kMebibyte, memory / kMebibyte);
}

class Evaluation {
 public:
  Evaluation(std::span<const NodePtr> nodes, Destination destination, Job& job)
      : terms_(nodes), stages_(plan_stages(terms_)), destination_(destination), job_(job) {}
  Evaluation(const Evaluation&) = delete;
  Evaluation& operator=(const Evaluation&) = delete;

  ~Evaluation() {
    for (const Term& term : terms_.all) {
      if (term.storage != nullptr && term.storage->is_borrowed()) term.storage->drop_spare_copies();
    }
  }

  /// The graph stays as it is until `publish`, so this can be done again.
  void run() {
    held_.assign(terms_.all.size(), {});
    for (std::size_t term = 0; term < held_.size(); ++term) {
      held_[term].storage = terms_.all[term].storage;
    }
    for (const std::size_t root : terms_.roots) ++held_[root].readers;
    for (const Stage& stage : stages_) {
      require_room(*terms_.all[stage.term].node);
      held_[stage.term].readers += stage.is_kept ? 1 : 0;
      for (const std::size_t input : stage.inputs) ++held_[input].readers;
    }
    for (const Stage& stage : stages_) {
      run(stage);
      for (const std::size_t input : stage.inputs) {
        if (--held_[input].readers == 0) held_[input].storage = nullptr;
      }
    }
    if (destination_ == Destination::anywhere) return;
    for (const std::size_t root : terms_.roots) held_[root].storage->share(job_);
  }

  [[nodiscard]] const StoragePtr& first_result() const { return held_[terms_.roots[0]].storage; }

  void publish() {
    std::vector<Operands> dropped;  // Destroyed after the lock is given up.
    const std::scoped_lock lock(graph_mutex());
    for (const Term& term : terms_.all) term.node->was_fused = true;
    for (const Stage& stage : stages_) {
      const Term& term = terms_.all[stage.term];
      // A constant costs nothing to make again, and takes no memory.
      const bool is_constant = term.node->op == Op::constant;
      if (!stage.is_kept || term.is_borrowed || (is_constant && stage.reason != Reason::wanted))
        continue;
      const auto keep = [&](Node& node) {
        if (node.storage != nullptr) return;  // Another thread was quicker.
        node.storage = held_[stage.term].storage;
        node.depth = 0;
        node.held_bytes = node.bytes();
        dropped.push_back(std::exchange(node.operands, {}));
      };
      keep(*term.node);
      for (const NodePtr& twin : term.twins) keep(*twin);
    }
  }

 private:
  struct Held {
    StoragePtr storage;
    std::size_t readers = 0;
  };

  void run(const Stage& stage) {
    const Node& node = *terms_.all[stage.term].node;
    StoragePtr& output = held_[stage.term].storage;
    if (node.op == Op::reshape) {
      output = held_[stage.inputs[0]].storage;
      return;
    }
    output = std::make_shared<Storage>(node.bytes());
    if (node.size == 0) return;
    std::vector<StoragePtr> inputs;
    inputs.reserve(stage.inputs.size());
    for (const std::size_t input : stage.inputs) inputs.push_back(held_[input].storage);
    if (node.op == Op::solve || node.op == Op::fft) {
      (node.op == Op::solve ? solve_systems : transform_rows)(node, inputs, *output, job_);
      return;
    }

    const std::unique_ptr<StoredTask> task =
        task_for(stage, terms_, std::move(inputs), output, job_);
    if (stage.inputs.empty() && node.size == 1 && !is_ending(node.op)) {
      task->run_on_cpu({0, 1}, job_);  // Arithmetic on plain numbers is no work for a device.
      return;
    }
    if (destination_ == Destination::host && stage.reason == Reason::wanted) {
      task->send_output_to_host();
    }
    execute(*task, job_);
  }

  Terms terms_;
  std::vector<Stage> stages_;
  Destination destination_;
  Job& job_;
  std::vector<Held> held_;
};

StoragePtr storage_of(const Node& node) {
  const std::scoped_lock lock(graph_mutex());
  return node.storage;
}

}  // namespace

std::unique_ptr<StoredTask> task_for(const Stage& stage, const Terms& terms,
                                     std::vector<StoragePtr> inputs, StoragePtr output,
                                     const Job& job) {
  if (stage.kernel) {
    return std::make_unique<FusedTask>(*stage.kernel, std::move(inputs), std::move(output));
  }
  const Node& node = *terms.all[stage.term].node;
  const DType operand_type = terms.all[stage.inputs[0]].node->dtype;
  return primitive_task(node, operand_type, std::move(inputs), std::move(output), job);
}

StoragePtr compute(std::span<const NodePtr> nodes, Destination destination, Job& job) {
  if (nodes.empty()) return nullptr;
  Evaluation evaluation(nodes, destination, job);
  try {
    evaluation.run();
  } catch (const ArrayLost& loss) {
    // This fails in the same way if what was lost is an input.
    job.restart_on_cpu();
    evaluation.run();
    job.warn(fmt::format("{}; the work was done again on the CPU", loss.what()));
  }
  evaluation.publish();
  return evaluation.first_result();
}

Array fetch(const NodePtr& node, Job& job) {
  StoragePtr storage = storage_of(*node);
  if (storage == nullptr) storage = compute({&node, 1}, Destination::host, job);
  return {node->dtype, node->shape, storage->share(job)};
}

}  // namespace lazy

Result evaluate(const std::vector<Expr>& arrays) {
  std::vector<lazy::NodePtr> nodes(arrays.size());
  std::ranges::transform(arrays, nodes.begin(), &Expr::node);
  return lazy::Context::run_here(
      [&](Job& job) { lazy::compute(nodes, lazy::Destination::anywhere, job); });
}

Array Expr::eval() const {
  Array result;
  lazy::Context::run_here([&](Job& job) { result = lazy::fetch(node_, job); });
  return result;
}

}  // namespace inspan
