#include "array/plan/brief_plans.h"

#include <algorithm>
#include <string>
#include <unordered_map>

#include "array/cpu/even_shares.h"
#include "array/cpu/run_kernel.h"
#include "array/graph/primitive.h"
#include "array/plan/context.h"
#include "array/plan/graph_signature.h"
#include "array/plan/stage_tasks.h"
#include "core/memory/buffer_pool.h"

namespace inspan::lazy {
namespace {

// By the tasks' guesses for one thread. An open device may take anything longer than a launch.
constexpr double kBriefSeconds = 400e-6;
constexpr double kBriefBesideDevice = 10e-6;
constexpr double kSecondsWorthThreads = 20e-6;
constexpr std::size_t kMostPlans = 512;

/// Arrays are named by their entries in the graph's signature.
struct BriefStep {
  std::size_t entry = 0;
  SmallVector<std::size_t, 4> inputs{};
  std::vector<std::size_t> keepers{};  ///< Those that keep the result.
  TaskLayout layout{};
  /// Null for a primitive, and for a reshape.
  std::shared_ptr<Kernel> kernel{};
  std::shared_ptr<const CpuProgram> program{};
  std::vector<std::size_t> constants{};  ///< Where each of the kernel's scalars comes from.
};

class BriefPlan {
  using Entries = SmallVector<GraphSignature::Entry, 16>;

 public:
  BriefPlan(GraphSignature& graph, SimdTarget target) : target_(target) {
    Entries& entries = graph.entries();
    Terms terms({&entries.back().node, 1});
    const auto entry_of = [&](const NodePtr& node) {
      return static_cast<std::size_t>(
          std::ranges::find(entries, node, &GraphSignature::Entry::node) - entries.begin());
    };
    for (Term& term : terms.all) {
      // Another thread may have computed part of it since.
      const std::size_t entry = entry_of(term.node);
      if (entry == entries.size() || entries[entry].storage != term.storage) return;
      const auto is_named = [&](const NodePtr& node) {
        return entries[entry_of(node)].outside_owners > 0;
      };
      term.is_named = is_named(term.node) || std::ranges::any_of(term.duplicates, is_named);
    }
    for (const GraphSignature::Entry& entry : entries) {
      if (is_pending_primitive(entry)) primitives_.push_back(entry.node->primitive);
    }
    const Job job({.threads = 1});
    double seconds = 0;
    for (const Stage& stage : plan_stages(terms, false)) {
      const Term& term = terms.all[stage.term];
      const Node& node = *term.node;
      if (node.has_several_outputs() || node.op == Op::output) return;
      BriefStep& step =
          steps_.emplace_back(BriefStep{.entry = entry_of(term.node), .kernel = stage.kernel});
      std::vector<StoragePtr> blanks;
      for (const std::size_t input : stage.inputs) {
        step.inputs.push_back(entry_of(terms.all[input].node));
        blanks.push_back(std::make_shared<Storage>(terms.all[input].node->bytes()));
      }
      if (is_published(stage, node)) {
        step.keepers.push_back(step.entry);
        std::ranges::transform(term.duplicates, std::back_inserter(step.keepers), entry_of);
      }
      if (node.op == Op::reshape) {
        const StoragePtr& source = terms.all[stage.inputs[0]].storage;
        if (source != nullptr && source->is_borrowed() && stage.reason == Reason::wanted) return;
        continue;
      }
      step.layout =
          task_for(stage, node, std::move(blanks), new_outputs(stage, node), job)->layout();
      seconds += step.layout.seconds();
      if (seconds > kBriefSeconds) return;
      if (step.kernel == nullptr) continue;
      step.program = CpuProgram::of(*step.kernel, target);
      for (const Bits bits : step.kernel->scalars)
        step.constants.push_back(graph.first_constant(bits));
    }
    result_ = entry_of(terms.all[terms.roots[0]].node);
    seconds_ = seconds;
  }

  [[nodiscard]] double seconds() const { return seconds_; }

  [[nodiscard]] bool has_primitives_of(const Entries& entries) const {
    auto own = primitives_.begin();
    return std::ranges::all_of(entries, [&](const GraphSignature::Entry& entry) {
      if (!is_pending_primitive(entry)) return true;
      if (own == primitives_.end()) return false;
      return (*own++)->is_same_as(*entry.node->primitive);
    });
  }

  /// `threads` are as RunOptions has them.
  StoragePtr run(Entries& entries, int threads) {
    std::optional<Job> alone;
    std::optional<Job> shared;
    for (const BriefStep& step : steps_) {
      GraphSignature::Entry& entry = entries[step.entry];
      const Node& node = *entry.node;
      if (node.op == Op::reshape) {
        entry.storage = entries[step.inputs[0]].storage;
        continue;
      }
      entry.storage = std::make_shared<Storage>(acquire_memory(node.bytes()), node.bytes());
      const bool is_long = threads != 1 && step.layout.seconds() > kSecondsWorthThreads;
      if (step.kernel != nullptr && !is_long) {
        run_kernel_of(step, entries, nullptr);
        continue;
      }
      std::optional<Job>& job = is_long ? shared : alone;
      if (!job) job.emplace(RunOptions{.threads = is_long ? threads : 1});
      step.kernel != nullptr ? run_kernel_of(step, entries, &*job)
                             : run_primitive_of(step, entries, *job);
    }
    Publisher publisher;
    for (const GraphSignature::Entry& entry : entries) entry.node->was_fused = true;
    for (const BriefStep& step : steps_) {
      for (const std::size_t keeper : step.keepers)
        publisher.keep(*entries[keeper].node, entries[step.entry].storage);
    }
    return entries[result_].storage;
  }

 private:
  static bool is_pending_primitive(const GraphSignature::Entry& entry) {
    return entry.storage == nullptr && entry.node->op == Op::primitive;
  }

  /// In a part for each thread, which is all that work this brief can pay for.
  template <class Body>
  static void cover(const TaskLayout& layout, Job* job, const Body& body) {
    if (job == nullptr || job->threads() == 1 || layout.items <= layout.grain)
      return body(Range{0, layout.items});
    in_even_shares(*job, layout.items, layout.grain, body);
  }

  void run_kernel_of(const BriefStep& step, const Entries& entries, Job* job) const {
    for (std::size_t at = 0; at < step.constants.size(); ++at)
      step.kernel->scalars[at] = entries[step.constants[at]].node->settings[0];
    SmallVector<std::span<const std::byte>, 8> inputs;
    for (const std::size_t input : step.inputs) {
      const Storage& storage = *entries[input].storage;
      inputs.emplace_back(static_cast<const std::byte*>(storage.host_memory().get()),
                          storage.bytes());
    }
    Storage& output = *entries[step.entry].storage;
    cover(step.layout, job, [&](Range items) {
      run_kernel(*step.kernel, *step.program, {inputs.data(), inputs.size()}, items,
                 {output.write(), output.bytes()}, target_);
    });
  }

  static void run_primitive_of(const BriefStep& step, const Entries& entries, Job& job) {
    std::vector<StoragePtr> inputs;
    inputs.reserve(step.inputs.size());
    for (const std::size_t input : step.inputs) inputs.push_back(entries[input].storage);
    const GraphSignature::Entry& entry = entries[step.entry];
    const std::unique_ptr<Task> task =
        entry.node->primitive->task(std::move(inputs), {entry.storage}, job);
    cover(job.threads() > 1 ? task->layout() : step.layout, &job,
          [&](Range items) { task->run_on_cpu(items, job); });
  }

  SimdTarget target_;
  std::vector<BriefStep> steps_;
  std::vector<std::shared_ptr<const Primitive>> primitives_;
  std::size_t result_ = 0;
  double seconds_ = HUGE_VAL;  // Unless it can be run.
};

struct HashOfBytes : std::hash<std::string_view> {
  using is_transparent = void;
};

}  // namespace

StoragePtr compute_briefly(const NodePtr& node) {
  if (node->is_borrowed) return nullptr;
  GraphSignature graph(node);
  if (!graph.is_complete()) return nullptr;
  if (const StoragePtr& storage = graph.entries().back().storage)
    return storage->has_been_on_device() ? nullptr : storage;
  const std::optional<Context::Brief> brief = Context::brief(node->home);
  if (!brief || brief->reach == Reach::device) return nullptr;

  const SimdTarget target = default_simd_target();
  graph.add_word(2 * static_cast<std::int64_t>(target) + (jit_is_wanted(target) ? 1 : 0));
  thread_local std::unordered_multimap<std::string, std::shared_ptr<BriefPlan>, HashOfBytes,
                                       std::equal_to<>>
      plans;
  // Held here, as letting go of an array may run code that computes another.
  std::shared_ptr<BriefPlan> plan;
  for (auto [known, end] = plans.equal_range(graph.bytes()); known != end && plan == nullptr;
       ++known) {
    if (known->second->has_primitives_of(graph.entries())) plan = known->second;
  }
  if (plan == nullptr) {
    if (plans.size() == kMostPlans) plans.clear();
    plans.emplace(graph.bytes(), plan = std::make_shared<BriefPlan>(graph, target));
  }
  if (plan->seconds() > (brief->reach == Reach::host ? kBriefSeconds : kBriefBesideDevice))
    return nullptr;
  return plan->run(graph.entries(), brief->threads);
}

}  // namespace inspan::lazy
