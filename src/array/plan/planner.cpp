#include "array/plan/planner.h"

#include <algorithm>

#include "array/plan/merging.h"
#include "core/elements.h"

// Terms are visited from the results down, so all of a term's users have said how they read it
// before it is decided. A fused term hands those uses on to its operands.

namespace inspan::lazy {
namespace {

/// Writing an element and reading it back, in the units of cost_of().
constexpr double kCostOfStoring = 12;
/// Every thread of a device repeats this much arithmetic on single results, and on its indices.
constexpr int kMaxRepeatedCost = 16;
constexpr int kMaxIndexCost = 4;
/// Devices compile slowly beyond a few thousand lines.
constexpr std::size_t kMaxUses = 2048;
/// A broadcast this large is computed several times sooner than stored.
constexpr std::size_t kVastBytes = 16 * kMebibyte;
constexpr std::size_t kVastGrowth = 4;
constexpr double kMaxPassesOverVast = 4;
constexpr std::size_t kGrownDepth = 8;
constexpr std::size_t kMostStoredUnasked = 1024 * kMebibyte;

class Planner {
 public:
  Planner(const Terms& terms, bool is_for_device)
      : terms_(terms.all), is_for_device_(is_for_device), notes_(terms_.size()) {
    uses_.reserve(2 * terms_.size());
    for (const std::size_t term : terms.carried) notes_[term].reason = Reason::carried;
    for (const std::size_t root : terms.roots) notes_[root].reason = Reason::wanted;
  }

  std::vector<Stage> run() {
    for (std::size_t term = terms_.size(); term-- > 0;) decide(term);
    std::vector<Stage> stages;
    stages.reserve(drafts_.size());
    for (auto draft = drafts_.rbegin(); draft != drafts_.rend(); ++draft) {
      if (draft->root_count > 0) write_kernel(*draft);
      stages.push_back(std::move(draft->stage));
    }
    return stages;
  }

 private:
  /// One way in which one kernel reads one term.
  struct Use {
    std::size_t term;
    std::size_t draft;
    Access access;
    bool is_fused = false;
    std::array<std::size_t, 3> operands{};  // Uses.
    Value value = kNoValue;
  };

  struct Note {
    SmallVector<std::size_t, 2> uses;
    Reason reason = Reason::none;
    bool outlives = false;  // It can still be reached after this evaluation.
  };

  struct Draft {
    Stage stage;
    Shape space{};
    double work = 0;                     // Points of the space that count as computing an operand.
    std::array<std::size_t, 2> roots{};  // Uses.
    std::size_t root_count = 0;
    std::size_t loads = 0;  // Uses that are not fused, or not yet.
    std::size_t uses = 0;
  };

  void require(std::size_t term, Reason reason) {
    if (notes_[term].reason == Reason::none) notes_[term].reason = reason;
  }

  void decide(std::size_t index) {
    const Term& term = terms_[index];
    Note& note = notes_[index];
    const Op op = term.op();
    note.outlives = note.outlives || term.is_named;
    if (op == Op::stored) return;
    if (is_epilogue(op) || is_primitive(op)) require(index, Reason::own_kernel);
    if (note.reason == Reason::none) {
      if (op == Op::constant || op == Op::iota) return;
      note.reason = reason_to_store(index);
    }
    if (note.reason != Reason::none) {
      store(index);
      return;
    }
    for (const std::size_t use : note.uses) fuse(use);
    for (const std::size_t operand : term.operands) notes_[operand].outlives |= note.outlives;
  }

  [[nodiscard]] Reason reason_to_store(std::size_t index) const {
    const Term& term = terms_[index];
    const Node& node = *term.node;
    double work = 0;
    for (const std::size_t at : notes_[index].uses) {
      const Use& use = uses_[at];
      const Draft& draft = drafts_[use.draft];
      work += draft.work;
      if (is_view(node.op)) {
        if (!through(node, use.access, draft.space)) return Reason::awkward_view;
      } else if (draft.loads + term.operands.size() > kMaxLoads || draft.uses > kMaxUses) {
        return Reason::kernel_full;
      }
    }
    if (is_view(node.op)) return Reason::none;

    const bool is_repeatable = node.size == 1 ? term.reads_memory && term.cost <= kMaxRepeatedCost
                                              : !term.reads_memory && term.cost <= kMaxIndexCost;
    if (is_for_device_ && is_repeatable) return Reason::none;

    const double passes = work / static_cast<double>(node.size);
    const bool is_vast = node.bytes() > kVastBytes && node.size > kVastGrowth * term.largest_source;
    if (is_vast && passes <= kMaxPassesOverVast) return Reason::none;
    if ((passes - 1) * term.cost > kCostOfStoring) return Reason::shared;
    // Otherwise a loop that looks at each step's sum would redo all its steps each time.
    // So would one that looks at an element of each step, once its chain has grown.
    const bool has_grown = node.depth >= kGrownDepth &&
                           node.bytes() <= std::min(node.held_bytes.load(), kMostStoredUnasked);
    const bool is_recurring =
        term.was_fused && notes_[index].outlives && (passes > 0.5 || (has_grown && !is_vast));
    return is_recurring && term.cost > kCostOfStoring ? Reason::needed_again : Reason::none;
  }

  void store(std::size_t index) {
    const Term& term = terms_[index];
    const Op op = term.op();
    const std::size_t draft = drafts_.size();
    drafts_.push_back({.stage = {index, notes_[index].reason, {}, {}, notes_[index].outlives}});
    if (is_primitive(op) || op == Op::reshape) {
      drafts_[draft].stage.inputs.assign(term.operands.begin(), term.operands.end());
      for (const std::size_t operand : term.operands) {
        require(operand, op == Op::reshape ? notes_[index].reason : Reason::read_whole);
      }
      return;
    }

    const Node& points = is_epilogue(op) ? *terms_[term.operands[0]].node : *term.node;
    Shape& space = drafts_[draft].space = points.shape;
    std::erase(space, 1);
    if (space.empty()) space = {1};
    const bool is_extra =
        op == Op::reduce && term.node->settings_as<ReduceSettings>().is_extra_pass != 0;
    drafts_[draft].work = is_extra ? 0 : static_cast<double>(points.size);
    const auto add_root = [&](std::size_t read) {
      Draft& own = drafts_[draft];
      return own.roots[own.root_count++] = add_use(read, draft, Access::dense(own.space));
    };
    if (!is_epilogue(op)) {
      fuse(add_root(index));
      return;
    }
    for (std::size_t at = 0; at < term.operands.size(); ++at) {
      if (at < (op == Op::compact ? 2 : 1)) {
        add_root(term.operands[at]);
      } else {
        require(term.operands[at], Reason::read_whole);
      }
    }
  }

  std::size_t add_use(std::size_t term, std::size_t draft, const Access& access) {
    // Each mention of a number is a scalar of its own, so that code does not depend on values.
    if (terms_[term].op() != Op::constant) {
      for (const std::size_t known : notes_[term].uses) {
        if (uses_[known].draft == draft && uses_[known].access == access) return known;
      }
      notes_[term].uses.push_back(uses_.size());
      ++drafts_[draft].loads;
    }
    ++drafts_[draft].uses;
    uses_.push_back({term, draft, access});
    return uses_.size() - 1;
  }

  void fuse(std::size_t use) {
    const Term& term = terms_[uses_[use].term];
    const Op op = term.op();
    if (op == Op::constant || op == Op::iota) return;
    const std::size_t draft = uses_[use].draft;
    const Shape& space = drafts_[draft].space;
    // A stage's own dense access passes through any view.
    const Access access = is_view(op)
                              ? through(*term.node, uses_[use].access, space).value_or(Access())
                              : uses_[use].access;
    uses_[use].is_fused = true;
    --drafts_[draft].loads;
    for (std::size_t at = 0; at < term.operands.size(); ++at) {
      const std::size_t index = term.operands[at];
      const Term& operand = terms_[index];
      if (looks_up(op) && at == 1) {
        require(index, Reason::read_whole);
        ++drafts_[draft].loads;
        continue;
      }
      // Better to store this than, further down, each of the broadcasts that make it.
      if (!operand.is_flat && operand.node->size > 1 && is_elementwise(operand.op()) &&
          operand.node->shape != term.node->shape &&
          !follows_axes(access, space, operand.node->shape)) {
        require(index, Reason::awkward_view);
      }
      const std::size_t read = operand.node->size == 1
                                   ? add_use(index, draft, Access::uniform(space))
                                   : add_use(index, draft, access);
      uses_[use].operands[at] = read;
    }
  }

  void write_kernel(Draft& draft) {
    const Term& term = terms_[draft.stage.term];
    draft.stage.kernel = std::make_shared<Kernel>();
    Kernel& kernel = *draft.stage.kernel;
    kernel.space = std::move(draft.space);
    kernel.output_type = term.node->dtype;
    kernel.code.reserve(draft.uses);
    kernel.scalars.reserve(draft.uses);
    kernel.loads.reserve(draft.loads);
    kernel.inputs.reserve(draft.loads);
    if (draft.root_count == 2) kernel.mask = write(draft.roots[0], draft.stage, kernel);
    kernel.result = write(draft.roots[draft.root_count - 1], draft.stage, kernel);
    if (is_epilogue(term.op())) {
      kernel.epilogue = term.op();
      kernel.folding = term.node->settings_as<ReduceSettings>();
      if (term.operands.size() > draft.root_count) {
        kernel.totals = input_for(term.operands.back(), draft.stage, kernel);
        kernel.inputs[kernel.totals].is_read_whole = true;
      }
    }
    if (kernel.space.size() == 1) return;
    std::vector<Access*> accesses;
    accesses.reserve(kernel.loads.size());
    for (Load& load : kernel.loads) accesses.push_back(&load.access);
    merge_axes(kernel.space, accesses);
  }

  std::size_t input_for(std::size_t term, Stage& stage, Kernel& kernel) const {
    const auto known = std::find(stage.inputs.begin(), stage.inputs.end(), term);
    if (known != stage.inputs.end()) return static_cast<std::size_t>(known - stage.inputs.begin());
    stage.inputs.push_back(term);
    const Node& node = *terms_[term].node;
    kernel.inputs.push_back(
        {.dtype = node.dtype, .is_one_number = node.size == 1 && !is_complex(node.dtype)});
    return kernel.inputs.size() - 1;
  }

  Value write(std::size_t index, Stage& stage, Kernel& kernel) {
    Use& use = uses_[index];
    if (use.value != kNoValue) return use.value;
    const Term& term = terms_[use.term];
    const Op op = term.op();
    if (use.is_fused && is_view(op)) return use.value = write(use.operands[0], stage, kernel);

    Instruction instruction{.op = op, .type = term.node->dtype};
    const auto source = [](std::size_t count) { return static_cast<std::uint32_t>(count); };
    if (use.is_fused) {
      instruction.operand_type = terms_[term.operands[0]].node->dtype;
      instruction.arity = static_cast<std::uint8_t>(looks_up(op) ? 1 : term.operands.size());
      for (std::size_t at = 0; at < instruction.arity; ++at) {
        instruction.operands[at] = write(use.operands[at], stage, kernel);
      }
      if (looks_up(op)) {
        instruction.source = source(input_for(term.operands[1], stage, kernel));
        kernel.inputs[instruction.source].is_read_whole = true;
      }
    } else if (op == Op::constant) {
      instruction.source = source(kernel.scalars.size());
      kernel.scalars.push_back(term.node->settings[0]);
    } else {
      Load load{.access = std::move(use.access)};
      if (op != Op::iota) {
        load.input = input_for(use.term, stage, kernel);
        instruction.op = load.access.is_uniform() ? Op::element : Op::load;
      }
      instruction.source = source(kernel.loads.size());
      kernel.loads.push_back(std::move(load));
    }
    kernel.code.push_back(instruction);
    return use.value = static_cast<Value>(kernel.code.size() - 1);
  }

  const std::vector<Term>& terms_;
  bool is_for_device_;
  std::vector<Note> notes_;
  std::vector<Use> uses_;
  std::vector<Draft> drafts_;
};

}  // namespace

std::vector<Stage> plan_stages(const Terms& terms, bool is_for_device) {
  std::vector<Stage> stages = Planner(terms, is_for_device).run();
  if (is_for_device) merge_maps(stages);
  return stages;
}

}  // namespace inspan::lazy
