#include "array/plan/evaluation.h"

#include <algorithm>
#include <cstring>

#include "array/fused/fused_task.h"
#include "array/graph/primitive.h"
#include "array/plan/context.h"
#include "core/elements.h"
#include "core/fail.h"
#include "core/memory/buffer_pool.h"
#include "core/system/cpu.h"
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
    held_.clear();
    held_.resize(terms_.all.size());
    unasked_.clear();
    for (std::size_t term = 0; term < held_.size(); ++term) {
      if (terms_.all[term].storage != nullptr)
        held_[term].outputs.push_back(terms_.all[term].storage);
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
        if (--held_[input].readers == 0) held_[input].outputs.clear();
      }
    }
    if (destination_ == Destination::anywhere) return;
    for (const std::size_t root : terms_.roots) held_[root].outputs[0]->share(job_);
  }

  [[nodiscard]] const StoragePtr& first_result() const { return held_[terms_.roots[0]].outputs[0]; }

  void publish() {
    std::vector<Operands> dropped;  // Destroyed after the lock is given up.
    const std::scoped_lock lock(graph_mutex());
    const auto keep = [&](Node& node, const StoragePtr& storage) {
      if (node.storage != nullptr) return;  // Another thread was quicker.
      if (node.is_borrowed || storage->is_borrowed()) return;
      node.storage = storage;
      node.depth = 0;
      node.held_bytes = node.bytes();
      dropped.push_back(std::exchange(node.operands, {}));
    };
    for (const Term& term : terms_.all) term.node->was_fused = true;
    for (const Stage& stage : stages_) {
      const Term& term = terms_.all[stage.term];
      // A constant costs nothing to make again, and takes no memory.
      const bool is_constant = term.node->op == Op::constant;
      if (!stage.is_kept || term.node->has_several_outputs() ||
          (is_constant && stage.reason != Reason::wanted))
        continue;
      keep(*term.node, held_[stage.term].outputs[0]);
      for (const NodePtr& duplicate : term.duplicates)
        keep(*duplicate, held_[stage.term].outputs[0]);
    }
    for (const auto& [node, storage] : unasked_) keep(*node, storage);
  }

 private:
  struct Held {
    OutputStorages outputs;
    std::size_t readers = 0;
  };

  /// Outputs that this evaluation makes but does not read, and that someone still holds.
  void note_unasked_outputs(std::size_t term) {
    const auto note = [&](const Node& source) {
      for (std::size_t at = 0; at < source.primitive->output_nodes.size(); ++at) {
        NodePtr output = source.primitive->output_nodes[at].lock();
        if (output == nullptr || output->size == 0 ||
            std::ranges::count(terms_.all, output, &Term::node) > 0)
          continue;
        unasked_.emplace_back(std::move(output), held_[term].outputs[at]);
      }
    };
    note(*terms_.all[term].node);
    for (const NodePtr& duplicate : terms_.all[term].duplicates) note(*duplicate);
  }

  void run(const Stage& stage) {
    const Node& node = *terms_.all[stage.term].node;
    OutputStorages& outputs = held_[stage.term].outputs;
    if (node.op == Op::reshape || node.op == Op::output) {
      outputs = {held_[stage.inputs[0]].outputs[node.op == Op::output ? node.output_index() : 0]};
      if (outputs[0]->is_borrowed() && stage.reason == Reason::wanted) {
        const std::byte* first = outputs[0]->read({0, node.bytes()}, job_);
        outputs[0] = std::make_shared<Storage>(copy_of({first, node.bytes()}, job_), node.bytes());
      }
      return;
    }
    outputs = new_outputs(node);
    if (node.size == 0) return;
    if (node.has_several_outputs()) note_unasked_outputs(stage.term);
    std::vector<StoragePtr> inputs;
    inputs.reserve(stage.inputs.size());
    for (const std::size_t input : stage.inputs) inputs.push_back(held_[input].outputs[0]);
    const std::unique_ptr<StoredTask> task =
        task_for(stage, node, std::move(inputs), outputs, job_);
    if (stage.inputs.empty() && node.size == 1 && !is_epilogue(node.op)) {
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
  std::vector<std::pair<NodePtr, StoragePtr>> unasked_;
};

StoragePtr storage_of(const Node& node) {
  const std::scoped_lock lock(graph_mutex());
  return node.storage;
}

}  // namespace

std::shared_ptr<const void> copy_of(std::span<const std::byte> bytes, Job& job) {
  std::shared_ptr<void> memory = acquire_memory(bytes.size());
  // Pieces this large are written past the cache.
  const std::size_t share = ceil_div(bytes.size(), static_cast<std::size_t>(job.threads()));
  job.parallel_for(bytes.size(), std::clamp(share, kMebibyte / 2, 64 * kMebibyte),
                   [&](Range range) {
                     std::memcpy(static_cast<std::byte*>(memory.get()) + range.begin,
                                 &bytes[range.begin], range.size());
                   });
  return memory;
}

OutputStorages new_outputs(const Node& node) {
  if (!node.has_several_outputs()) return {std::make_shared<Storage>(node.bytes())};
  OutputStorages outputs;
  for (const std::int64_t bytes : node.settings)
    outputs.push_back(std::make_shared<Storage>(static_cast<std::size_t>(bytes)));
  return outputs;
}

std::unique_ptr<StoredTask> task_for(const Stage& stage, const Node& node,
                                     std::vector<StoragePtr> inputs, const OutputStorages& outputs,
                                     const Job& job) {
  if (!stage.kernel) return node.primitive->task(std::move(inputs), outputs, job);
  return std::make_unique<FusedTask>(*stage.kernel, std::move(inputs), outputs[0]);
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
  // Borrowed booleans are read as bytes, which need not be 0 or 1, and are shown as they lie.
  StoragePtr storage =
      storage_of(node->is_borrowed && node->op == Op::cast ? *node->operands[0] : *node);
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
  lazy::Context::run_here([&](Job& job) { result = lazy::fetch(lazy::as_result(node_), job); });
  return result;
}

}  // namespace inspan
