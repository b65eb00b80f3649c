#include "array/graph/carried.h"

#include <algorithm>

#include "core/numbers.h"

namespace inspan::lazy {

namespace {

constexpr std::size_t kMaxCarried = 16;
/// Beyond this, an array is stored only if what it keeps alive is as large.
constexpr std::size_t kFreelyCarriedBytes = 256 * kMebibyte;

thread_local unsigned this_round = 0;

std::vector<std::weak_ptr<Node>>& carried() {
  thread_local std::vector<std::weak_ptr<Node>> nodes;
  return nodes;
}

}  // namespace

void note_carried_operands(Node& node) {
  node.round = this_round;
  if (this_round == 0 || (!is_elementwise(node.op) && node.op != Op::shift)) return;
  for (const NodePtr& operand : node.operands) {
    if (operand->round == this_round || operand->depth == 0 || !is_elementwise(operand->op) ||
        operand->is_borrowed ||
        operand->bytes() > std::max(kFreelyCarriedBytes, operand->held_bytes.load()) ||
        carried().size() == kMaxCarried) {
      continue;
    }
    if (std::ranges::count(carried(), operand, &std::weak_ptr<Node>::lock) == 0)
      carried().push_back(operand);
  }
}

std::vector<NodePtr> end_round() {
  ++this_round;
  std::vector<NodePtr> nodes;
  for (const std::weak_ptr<Node>& known : carried()) {
    if (NodePtr node = known.lock()) nodes.push_back(std::move(node));
  }
  carried().clear();
  return nodes;
}

}  // namespace inspan::lazy
