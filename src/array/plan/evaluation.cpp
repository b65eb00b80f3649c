#include "array/plan/evaluation.h"

#include <algorithm>

#include "array/graph/carried.h"
#include "array/graph/primitive.h"
#include "array/plan/brief_plans.h"
#include "array/plan/context.h"
#include "array/plan/stage_tasks.h"
#include "core/elements.h"
#include "core/fail.h"
#include "core/memory/buffer_pool.h"
#include "core/system/cpu.h"
#include "inspan/expr.h"
#include "schedule/executor.h"
#include "schedule/interchange.h"
#include "schedule/placement/device_choice.h"

namespace inspan {
namespace lazy {
namespace {

/// The system would promise the memory, and end the process on finding that it has none.
void require_room(const Node& node) {
  static const std::size_t memory = physical_memory_bytes();
  if (node.bytes() <= memory) return;
  fail(ErrorCode::too_large,
       "an array of {} and shape {} needs {} MiB, and this process may have {}",
       name_of(node.dtype), to_text(node.shape), node.bytes() / kMebibyte, memory / kMebibyte);
}

/// Whether it is short arithmetic on constants. Needs the graph's lock.
bool is_plain_number(const Node& node) {
  constexpr std::size_t kDeepest = 8;  // Shared operands are visited once for each use.
  if (node.size != 1 || node.depth > kDeepest) return false;
  return node.op == Op::constant || (is_elementwise(node.op) && node.storage == nullptr &&
                                     std::ranges::all_of(node.operands, [](const NodePtr& it) {
                                       return is_plain_number(*it);
                                     }));
}

/// Arithmetic on plain numbers, such as an expression's "-1", is no step of a loop.
bool is_step(std::span<const NodePtr> nodes) {
  const std::scoped_lock lock(graph_mutex());
  return nodes.size() > 1 || !is_plain_number(*nodes[0]);
}

class Evaluation {
 public:
  Evaluation(std::span<const NodePtr> nodes, bool ends_round, Job& job)
      : job_(job),
        devices_(permitted_devices(job)),
        is_for_device_(may_use_device(devices_, job)),
        terms_(nodes, is_for_device_ && ends_round && is_step(nodes) ? end_round()
                                                                     : std::vector<NodePtr>()),
        stages_(plan_stages(terms_, is_for_device_)),
        held_(terms_.all.size()) {}
  Evaluation(const Evaluation&) = delete;
  Evaluation& operator=(const Evaluation&) = delete;

  ~Evaluation() {
    for (const Term& term : terms_.all) {
      if (term.storage != nullptr && term.storage->is_borrowed()) term.storage->drop_spare_copies();
    }
  }

  void run(Destination destination) {
    for (std::size_t term = 0; term < held_.size(); ++term) {
      const StoragePtr& storage = terms_.all[term].storage;
      if (storage == nullptr) continue;
      held_[term].outputs.push_back(storage->lender() != nullptr ? readings_.begin(storage, job_)
                                                                 : storage);
    }
    for (const std::size_t root : terms_.roots) ++held_[root].readers;
    for (const Stage& stage : stages_) {
      require_room(*terms_.all[stage.term].node);
      held_[stage.term].readers += stage.is_kept ? 1 : 0;
      for (const std::size_t input : stage.inputs) ++held_[input].readers;
    }
    const auto errands = destination == Destination::host
                             ? errands_for_host(terms_, stages_, is_for_device_)
                             : SmallVector<Errand, 8>(stages_.size(), Errand::none);
    Plan plan;
    plan.devices = std::move(devices_);
    for (std::size_t at = 0; at < stages_.size(); ++at) {
      add(stages_[at], errands[at], plan);
      for (const std::size_t input : stages_[at].inputs) {
        if (--held_[input].readers == 0) held_[input].outputs.clear();
      }
    }
    execute(plan, job_);
    if (destination == Destination::anywhere) return;
    for (const std::size_t root : terms_.roots) held_[root].outputs[0]->share(job_);
  }

  [[nodiscard]] const StoragePtr& first_result() const { return held_[terms_.roots[0]].outputs[0]; }

  void publish() {
    Publisher publisher;
    for (const Term& term : terms_.all) term.node->was_fused = true;
    for (const Stage& stage : stages_) {
      const Term& term = terms_.all[stage.term];
      if (!is_published(stage, *term.node)) continue;
      publisher.keep(*term.node, held_[stage.term].outputs[0]);
      for (const NodePtr& duplicate : term.duplicates)
        publisher.keep(*duplicate, held_[stage.term].outputs[0]);
    }
    for (const auto& [node, storage] : unasked_) publisher.keep(*node, storage);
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

  void add(const Stage& stage, Errand errand, Plan& plan) {
    const Node& node = *terms_.all[stage.term].node;
    OutputStorages& outputs = held_[stage.term].outputs;
    if (const std::optional<std::size_t> alias = alias_of(stage, node)) {
      outputs = {held_[stage.inputs[0]].outputs[*alias]};
      if (outputs[0]->is_borrowed() && stage.reason == Reason::wanted) {
        const std::byte* first = outputs[0]->read({0, node.bytes()}, job_);
        outputs[0] = std::make_shared<Storage>(copy_of({first, node.bytes()}, job_), node.bytes());
      }
      return;
    }
    outputs = new_outputs(stage, node);
    if (node.size == 0) return;
    if (node.has_several_outputs()) note_unasked_outputs(stage.term);
    std::vector<StoragePtr> inputs;
    inputs.reserve(stage.inputs.size());
    for (const std::size_t input : stage.inputs) inputs.push_back(held_[input].outputs[0]);
    std::unique_ptr<Task> task = task_for(stage, node, std::move(inputs), outputs, job_);
    // Arithmetic on numbers that the host has is no work for a device.
    const bool is_at_hand =
        stage.inputs.empty() || (stage.reason != Reason::wanted &&
                                 std::ranges::all_of(task->inputs(), &Storage::is_on_host));
    if (node.size == 1 && stage.kernel && !is_epilogue(node.op) && is_at_hand)
      return task->run_on_cpu({0, 1}, job_);
    if (errand != Errand::none) task->send_output_to_host();
    plan.add(std::move(task), errand == Errand::host_work);
  }

  Job& job_;
  DeviceChoice devices_;
  bool is_for_device_;
  Terms terms_;
  std::vector<Stage> stages_;
  CardReadings readings_;
  std::vector<Held> held_;
  std::vector<std::pair<NodePtr, StoragePtr>> unasked_;
};

StoragePtr computed_storage(const Node& node) {
  const std::scoped_lock lock(graph_mutex());
  return node.storage;
}

}  // namespace

std::shared_ptr<const void> copy_of(std::span<const std::byte> bytes, Job& job) {
  std::shared_ptr<void> memory = acquire_memory(bytes.size());
  job.copy(bytes, static_cast<std::byte*>(memory.get()));
  return memory;
}

StoragePtr compute(std::span<const NodePtr> nodes, Destination destination, Job& job) {
  if (nodes.empty()) return nullptr;
  Evaluation evaluation(nodes, true, job);
  evaluation.run(destination);
  evaluation.publish();
  return evaluation.first_result();
}

Array fetch(const NodePtr& node, Job& job) {
  // Borrowed booleans are read as bytes, which need not be 0 or 1, and are shown as they lie.
  StoragePtr storage =
      computed_storage(node->is_borrowed && node->op == Op::cast ? *node->operands[0] : *node);
  if (storage == nullptr) storage = compute({&node, 1}, Destination::host, job);
  return {node->dtype, node->shape, storage->share(job)};
}

DeviceSlot* lender_of(const Node& node) {
  if (!node.is_borrowed) return nullptr;
  const std::scoped_lock lock(graph_mutex());
  const Node* root = &node;
  while (root->storage == nullptr && !root->operands.empty()) root = root->operands[0].get();
  return root->storage != nullptr ? root->storage->lender() : nullptr;
}

Array hand_over(const NodePtr& node, Job& job) {
  if ((node->is_borrowed && lender_of(*node) == nullptr) || node->size == 0)
    return fetch(node, job);
  StoragePtr storage = computed_storage(*node);
  if (storage == nullptr) storage = compute({&node, 1}, Destination::anywhere, job);
  return ArrayStorage::array_in(std::move(storage), node->dtype, node->shape);
}

std::shared_ptr<const void> elements_on_host(const NodePtr& node) {
  if (const StoragePtr storage = compute_briefly(node)) return storage->host_memory();
  std::shared_ptr<const void> elements;
  Context::run_here([&](Job& job) { elements = ArrayStorage::data_of(fetch(node, job)); },
                    node->home);
  return elements;
}

void materialize(const NodePtr& node) {
  if (compute_briefly(node) != nullptr) return;
  Context::run_here(
      [&](Job& job) {
        Evaluation evaluation({&node, 1}, false, job);
        evaluation.run(Destination::anywhere);
        evaluation.publish();
      },
      node->home);
}

}  // namespace lazy

Result evaluate(const std::vector<Expr>& arrays) {
  if (arrays.size() == 1 && arrays[0].node()->depth > 0) {
    const double start = steady_seconds();
    if (lazy::compute_briefly(arrays[0].node()) != nullptr)
      return {.warnings = {},
              .run = {.seconds = steady_seconds() - start, .devices = {{"cpu", 1}}, .profile = {}}};
  }
  std::vector<lazy::NodePtr> nodes(arrays.size());
  std::ranges::transform(arrays, nodes.begin(), &Expr::node);
  const auto put =
      std::ranges::find_if(nodes, [](const lazy::NodePtr& node) { return node->home != 0; });
  return lazy::Context::run_here(
      [&](Job& job) { lazy::compute(nodes, lazy::Destination::anywhere, job); },
      put != nodes.end() ? (*put)->home : 0);
}

Expr::operator Array() const {
  const StoragePtr storage = lazy::computed_storage(*node_);
  if (storage == nullptr || storage->residency() == Residency::host || node_->is_borrowed)
    return eval();
  return ArrayStorage::array_in(storage, node_->dtype, node_->shape);
}

Array Expr::eval() const {
  return {dtype(), shape(), lazy::elements_on_host(lazy::as_result(node_))};
}

}  // namespace inspan
