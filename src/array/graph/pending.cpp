#include "array/graph/pending.h"

#include <algorithm>
#include <deque>

#include "core/numbers.h"
#include "core/system/cpu.h"

namespace inspan::lazy {

namespace {

// Results may wait on this many operands, or else on any number within these bytes.
constexpr std::size_t kFreelyHeldOperands = 8;
constexpr std::size_t kFreelyWaitingBytes = 16 * kMebibyte;
constexpr std::size_t kSmallestOperandBytes = 4096;  // A few nodes take as much.

struct Waiting {
  std::weak_ptr<Node> operand;
  std::size_t bytes = 0;
  std::vector<std::weak_ptr<Node>> results{};

  void add(const NodePtr& result) {
    if (results.size() == results.capacity()) {
      std::erase_if(results, [](const auto& known) { return known.expired(); });
      results.reserve(2 * results.size());
    }
    results.push_back(result);
  }

  /// None if they would take about as much memory as their operand does, as all its rows would.
  void append_worth_computing(std::vector<NodePtr>& due) const {
    const std::size_t before = due.size();
    std::size_t own_bytes = 0;
    for (const std::weak_ptr<Node>& known : results) {
      NodePtr result = known.lock();
      if (result == nullptr || result->depth == 0) continue;
      own_bytes += result->bytes();
      due.push_back(std::move(result));
    }
    if (2 * own_bytes > bytes) due.resize(before);
  }
};

/// What an operand keeps alive, now or once it is stored. One beyond the memory never is.
std::size_t bytes_behind(const Node& operand) {
  static const std::size_t memory = physical_memory_bytes();
  return operand.bytes() <= memory ? operand.bytes() : operand.held_bytes.load();
}

/// Notes that the result waits on the operand.
std::vector<NodePtr> overdue_after(const NodePtr& result, const NodePtr& operand) {
  const std::size_t bytes = bytes_behind(*operand);
  thread_local std::deque<Waiting> queue;  // The oldest first.
  thread_local std::size_t waiting_bytes = 0;
  const auto latest =
      queue.end() - static_cast<std::ptrdiff_t>(std::min(queue.size(), kFreelyHeldOperands));
  auto known = std::find_if(latest, queue.end(),
                            [&](const Waiting& one) { return one.operand.lock() == operand; });
  if (known == queue.end()) {
    known = queue.insert(queue.end(), {operand, bytes});
    waiting_bytes += bytes;
  }
  known->add(result);

  std::vector<NodePtr> due;
  // Those that are gone leave early, so that a loop which reads its results keeps no queue.
  for (; !queue.empty(); queue.pop_front()) {
    const bool is_full = queue.size() > kFreelyHeldOperands && waiting_bytes > kFreelyWaitingBytes;
    if (!is_full && !queue.front().operand.expired()) break;
    queue.front().append_worth_computing(due);
    waiting_bytes -= queue.front().bytes;
  }
  return due;
}

/// A map to a narrower type, such as `u > 0.5`.
struct Narrowing {
  const Node* address;
  std::weak_ptr<Node> result;
  std::weak_ptr<Node> operand;
};

}  // namespace

std::vector<NodePtr> overdue_results(const NodePtr& node) {
  // Most are steps of a longer expression, which should be fused. So one counts as a result only if
  // nothing has been built on it by the time that several more have come.
  thread_local std::vector<Narrowing> unused;
  std::erase_if(unused, [&](const Narrowing& one) {
    return std::ranges::any_of(node->operands,
                               [&](const NodePtr& used) { return used.get() == one.address; });
  });
  const auto largest =
      std::ranges::max_element(node->operands, {}, [](const NodePtr& one) { return one->size; });
  if (largest == node->operands.end() || bytes_behind(**largest) < kSmallestOperandBytes) return {};
  if ((*largest)->size >= 2 * node->size) return overdue_after(node, *largest);
  if ((*largest)->bytes() < 4 * node->bytes()) return {};
  unused.push_back({node.get(), node, *largest});
  if (unused.size() <= kFreelyHeldOperands) return {};
  const NodePtr result = unused[0].result.lock();
  const NodePtr operand = unused[0].operand.lock();
  unused.erase(unused.begin());
  return result != nullptr && operand != nullptr ? overdue_after(result, operand)
                                                 : std::vector<NodePtr>();
}

}  // namespace inspan::lazy
