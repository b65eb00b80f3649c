#include "array/plan/terms.h"

#include <algorithm>
#include <array>
#include <memory_resource>
#include <unordered_map>

#include "array/graph/primitive.h"

namespace inspan::lazy {
namespace {

constexpr int kHighestCost = 1 << 20;

std::size_t hash_of(const Term& term) {
  auto hash = static_cast<std::size_t>(term.node->op);
  const auto mix = [&](std::size_t word) {
    hash = (hash ^ word) * 0x9E3779B97F4A7C15 + (hash >> 29);
  };
  for (const std::size_t operand : term.operands) mix(operand);
  for (const std::int64_t word : term.node->settings) mix(static_cast<std::size_t>(word));
  return hash;
}

bool computes_the_same(const Term& one, const Term& other) {
  const Node& left = *one.node;
  const Node& right = *other.node;
  return left.op == right.op && left.dtype == right.dtype && one.operands == other.operands &&
         left.shape == right.shape && left.settings == right.settings &&
         (left.op != Op::primitive || left.primitive->is_same_as(*right.primitive));
}

class TermBuilder {
 public:
  explicit TermBuilder(std::vector<Term>& terms) : terms_(terms) {}

  /// Recursion is safe: materialization_point() bounds the depth.
  std::size_t copy(const NodePtr& node) {
    if (node->visit < visits_.size() && visits_[node->visit].node == node.get()) {
      ++visits_[node->visit].references;
      return visits_[node->visit].term;
    }
    const long owners = node.use_count();
    Term term{.node = node, .storage = node->storage, .was_fused = node->was_fused};
    term.operands.reserve(node->operands.size());
    for (const NodePtr& operand : node->operands) term.operands.push_back(copy(operand));
    const std::size_t index = place(std::move(term));
    node->visit = visits_.size();
    visits_.push_back({node.get(), index, owners, 1});
    return index;
  }

  void mark_named() {
    for (const Visit& visit : visits_) {
      if (visit.owners > visit.references) terms_[visit.term].is_named = true;
    }
  }

 private:
  struct Visit {
    const Node* node;
    std::size_t term;
    long owners;
    long references;  // From within the graph.
  };

  std::size_t place(Term&& term) {
    if (term.storage == nullptr) {
      const std::size_t hash = hash_of(term);
      for (auto [same, end] = by_hash_.equal_range(hash); same != end; ++same) {
        Term& earlier = terms_[same->second];
        if (!computes_the_same(earlier, term)) continue;
        earlier.duplicates.push_back(std::move(term.node));
        return same->second;
      }
      by_hash_.emplace(hash, terms_.size());
    }
    describe(term);
    terms_.push_back(std::move(term));
    return terms_.size() - 1;
  }

  void describe(Term& term) const {
    const Op op = term.op();
    if (!is_elementwise(op) && !is_view(op)) {
      term.largest_source = op == Op::constant ? 0 : term.node->size;
      term.reads_memory = op != Op::constant && op != Op::iota;
      return;
    }
    term.cost = cost_of(op);
    term.is_flat = op != Op::view && op != Op::shift;
    for (std::size_t at = 0; at < term.operands.size(); ++at) {
      const Term& operand = terms_[term.operands[at]];
      term.largest_source = std::max(term.largest_source, operand.largest_source);
      term.reads_memory = term.reads_memory || operand.reads_memory;
      const bool is_repeat = at > 0 && term.operands[at] == term.operands[at - 1];
      if (is_repeat || (looks_up(op) && at == 1)) continue;
      term.cost = std::min(kHighestCost, term.cost + operand.cost);
      term.is_flat = term.is_flat && (operand.is_flat || operand.node->size == 1);
    }
  }

  std::vector<Term>& terms_;
  SmallVector<Visit, 64> visits_;
  std::array<std::byte, 4096> first_memory_;
  std::pmr::monotonic_buffer_resource memory_{first_memory_.data(), first_memory_.size()};
  std::pmr::unordered_multimap<std::size_t, std::size_t> by_hash_{64, &memory_};
};

}  // namespace

Terms::Terms(std::span<const NodePtr> wanted, std::span<const NodePtr> also_stored) {
  all.reserve(wanted.empty() ? 0 : 4 * wanted[0]->depth + 1);
  TermBuilder builder(all);
  const std::scoped_lock lock(graph_mutex());
  for (const NodePtr& node : also_stored) {
    carried.push_back(builder.copy(node));
    all[carried.back()].is_named = true;
  }
  for (const NodePtr& node : wanted) {
    roots.push_back(builder.copy(node));
    all[roots.back()].is_named = true;
  }
  builder.mark_named();
}

}  // namespace inspan::lazy
