#include "array/plan/graph_signature.h"

#include "schedule/storage.h"

namespace inspan::lazy {
namespace {

constexpr std::size_t kMostEntries = 256;
constexpr std::size_t kLargestEntry = std::size_t{1} << 22;  // Elements.

}  // namespace

GraphSignature::GraphSignature(const NodePtr& root) {
  {
    const std::scoped_lock lock(graph_mutex());
    visit(root);
  }
  if (!is_complete_) return;
  entries_.back().outside_owners = 1;
  std::uint64_t named = 0;
  for (std::size_t at = 0; at < entries_.size(); ++at) {
    named = named << 1 | (entries_[at].outside_owners > 0 ? 1 : 0);
    if (at % 64 == 63 || at + 1 == entries_.size()) add_word(to_bits(named));
  }
}

std::size_t GraphSignature::first_constant(Bits bits) const {
  std::size_t at = 0;
  while (at < entries_.size() &&
         (entries_[at].node->op != Op::constant || entries_[at].node->settings[0] != bits))
    ++at;
  return at;
}

std::size_t GraphSignature::visit(const NodePtr& node) {
  if (node->visit < entries_.size() && entries_[node->visit].node == node) {
    --entries_[node->visit].outside_owners;
    return node->visit;
  }
  const bool is_stored = node->storage != nullptr;
  is_complete_ = is_complete_ && entries_.size() < kMostEntries && node->size - 1 < kLargestEntry &&
                 (!is_stored || node->storage->is_on_host());
  SmallVector<std::int64_t, 3> operands;
  for (std::size_t at = 0; is_complete_ && at < node->operands.size(); ++at)
    operands.push_back(static_cast<std::int64_t>(visit(node->operands[at])));
  if (!is_complete_) return 0;

  const std::array<std::uint8_t, 8> head = {
      static_cast<std::uint8_t>(is_stored ? Op::stored : node->op),
      static_cast<std::uint8_t>(node->dtype),
      static_cast<std::uint8_t>(node->shape.size()),
      static_cast<std::uint8_t>(operands.size()),
      static_cast<std::uint8_t>(operands.size() >> 8),
      static_cast<std::uint8_t>(!is_stored && node->was_fused),
      static_cast<std::uint8_t>(is_stored && node->storage->is_borrowed())};
  add_word(to_bits(head));
  for (const std::size_t extent : node->shape) add_word(to_bits(extent));
  for (const std::int64_t operand : operands) add_word(operand);
  if (!is_stored && node->op == Op::constant) {
    add_word(to_bits(first_constant(node->settings[0])));  // Equal numbers are planned as one.
  } else if (!is_stored) {
    words_.insert(words_.end(), node->settings.begin(), node->settings.end());
  }
  const long outside_owners = node.use_count() - 1;
  node->visit = entries_.size();
  entries_.push_back({node, node->storage, outside_owners});
  return node->visit;
}

}  // namespace inspan::lazy
