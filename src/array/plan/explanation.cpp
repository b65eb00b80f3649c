#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "array/graph/primitive.h"
#include "array/plan/context.h"
#include "array/plan/stage_tasks.h"
#include "core/elements.h"
#include "core/text.h"
#include "inspan/expr.h"
#include "schedule/engine.h"

namespace inspan {
namespace lazy {
namespace {

constexpr std::array kReasons = {
    "",
    "it was asked for",
    "it ends a kernel",
    "a later step reads it in its own order",
    "it is read more than once, and costs more to compute than to store",
    "an earlier evaluation computed it too",
    "it is read through views that cannot be joined",
    "its user's kernel is full",
    "a loop carries it from step to step",
};
constexpr std::array kResidencies = {"in memory", "in memory and on a device", "on a device"};

std::string type_and_shape(const Node& node) {
  return fmt::format("{} {}", name_of(node.dtype), to_text(node.shape));
}

/// "sin, add x2, then sum"
std::string contents_of(const Kernel& kernel) {
  std::vector<Op> order;
  std::map<Op, int> counts;
  for (const Instruction& instruction : kernel.code) {
    const Op op = instruction.op;
    if (is_elementwise(op) && counts[op]++ == 0) order.push_back(op);
  }
  std::vector<std::string> parts;
  parts.reserve(order.size() + 1);
  for (const Op op : order) {
    parts.push_back(std::string(name_of(op)) +
                    (counts[op] > 1 ? fmt::format(" x{}", counts[op]) : ""));
  }
  if (kernel.epilogue != Op::stored) {
    const ReduceSettings& folding = kernel.folding;
    const char* fold =
        folding.divisor != 0 ? "mean" : kFoldNames.at(static_cast<std::size_t>(folding.fold));
    std::string epilogue =
        kernel.epilogue == Op::reduce ? fold : std::string(name_of(kernel.epilogue));
    if (folding.tiles() > 1) epilogue += fmt::format(" in {} tiles", folding.tiles());
    parts.push_back(parts.empty() ? epilogue : "then " + epilogue);
  }
  return parts.empty() ? "copy" : join(parts, ", ");
}

class Explanation {
 public:
  Explanation(const NodePtr& node, Job& job)
      : terms_({&node, 1}), job_(job), names_(terms_.all.size()), storages_(terms_.all.size()) {
    for (std::size_t at = 0; at < terms_.all.size(); ++at) {
      const Term& term = terms_.all[at];
      if (term.storage == nullptr) continue;
      storages_[at] = {term.storage};
      names_[at] = fmt::format("input {}", ++inputs_);
      text_ += fmt::format("{}: {}, {}\n", names_[at], type_and_shape(*term.node),
                           kResidencies.at(static_cast<std::size_t>(term.storage->residency())));
    }
    const bool is_for_device = may_use_device(permitted_devices(job), job);
    const std::vector<Stage> stages = plan_stages(terms_, is_for_device);
    const auto errands = errands_for_host(terms_, stages, is_for_device);
    Plan plan;
    for (std::size_t at = 0; at < stages.size(); ++at) add(stages[at], errands[at], plan);
    const std::vector<std::string> places = Engine::of(job).router().forecast(plan, job);
    for (std::size_t at = 0; at < places.size(); ++at)
      text_ += fmt::format("{}  runs on {}\n", kernels_[at], places[at]);
  }

  [[nodiscard]] std::string text(std::string_view language) const {
    std::string whole =
        fmt::format("{} in {} kernel{}\n{}", type_and_shape(*terms_.all[terms_.roots[0]].node),
                    kernels_.size(), kernels_.size() == 1 ? "" : "s", text_);
    if (language == "none") return whole;
    const std::string prelude = prelude_for(language, sources_);
    if (sources_.empty()) return whole;
    return fmt::format("{}\n// {} C: each kernel begins with this.\n{}\n{}", whole,
                       language == "cuda" ? "CUDA" : "OpenCL", prelude, sources_);
  }

 private:
  void add(const Stage& stage, Errand errand, Plan& plan) {
    const Node& node = *terms_.all[stage.term].node;
    if (node.op == Op::reshape) {
      names_[stage.term] = names_[stage.inputs[0]];
      storages_[stage.term] = storages_[stage.inputs[0]];
      return;
    }
    if (const std::optional<std::size_t> alias = alias_of(stage, node)) {
      names_[stage.term] = fmt::format("output {} of {}", *alias + 1, names_[stage.inputs[0]]);
      storages_[stage.term] = {storages_[stage.inputs[0]][*alias]};
      return;
    }
    if (node.size == 0) {
      storages_[stage.term] = new_outputs(stage, node);
      return;
    }
    std::vector<std::string> read;
    std::vector<StoragePtr> inputs;
    for (const std::size_t input : stage.inputs) {
      read.push_back(names_[input]);
      inputs.push_back(storages_[input][0]);
    }
    const std::string& name = names_[stage.term] = fmt::format("kernel {}", kernels_.size() + 1);
    storages_[stage.term] = new_outputs(stage, node);
    kernels_.emplace_back() = fmt::format(
        "{}: {}\n  reads   {}\n  stores  {}, because {}\n", name,
        stage.kernel ? contents_of(*stage.kernel) : std::string(node.primitive->name()),
        read.empty() ? "nothing" : join(read, ", "),
        storages_[stage.term].size() > 1 ? fmt::format("{} arrays", storages_[stage.term].size())
                                         : type_and_shape(node),
        kReasons.at(static_cast<std::size_t>(stage.reason)));

    const std::shared_ptr<Task> task =
        task_for(stage, node, std::move(inputs), storages_[stage.term], job_);
    if (errand != Errand::none) task->send_output_to_host();
    plan.add(task, errand == Errand::host_work);
    if (!task->layout().is_cpu_only)
      sources_ += fmt::format("\n// {}\n{}", name, task->kernel().text);
  }

  Terms terms_;
  Job& job_;
  std::vector<std::string> names_;
  std::vector<OutputStorages> storages_;
  std::size_t inputs_ = 0;
  std::vector<std::string> kernels_;
  std::string text_;
  std::string sources_;
};

}  // namespace
}  // namespace lazy

std::string explain(const Expr& array, std::string_view language) {
  std::string text;
  lazy::Context::run_here(
      [&](Job& job) { text = lazy::Explanation(array.node(), job).text(language); },
      array.node()->home);
  return text;
}

}  // namespace inspan
