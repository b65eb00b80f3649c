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

/// As `u > 0.5` or `uint8(255 * u)` is. One that lies deep in a chain is left to be fused.
bool is_narrow_map_of_stored(const Node& node, const Node& operand) {
  return operand.depth <= 2 && 4 * node.bytes() <= operand.bytes();
}

}  // namespace

std::vector<NodePtr> overdue_results(const NodePtr& node) {
  const auto largest =
      std::ranges::max_element(node->operands, {}, [](const NodePtr& one) { return one->size; });
  if (largest == node->operands.end()) return {};
  if ((*largest)->size < 2 * node->size && !is_narrow_map_of_stored(*node, **largest)) return {};
  const std::size_t bytes = bytes_behind(**largest);
  if (bytes < kSmallestOperandBytes) return {};

  thread_local std::deque<Waiting> queue;  // The oldest first.
  thread_local std::size_t waiting_bytes = 0;
  const auto latest =
      queue.end() - static_cast<std::ptrdiff_t>(std::min(queue.size(), kFreelyHeldOperands));
  auto known = std::find_if(latest, queue.end(),
                            [&](const Waiting& one) { return one.operand.lock() == *largest; });
  if (known == queue.end()) {
    known = queue.insert(queue.end(), {*largest, bytes});
    waiting_bytes += bytes;
  }
  known->add(node);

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

}  // namespace inspan::lazy
