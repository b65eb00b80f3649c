#include "array/graph/node.h"

#include <algorithm>
#include <unordered_set>

#include "array/graph/primitive.h"
#include "core/elements.h"
#include "core/fail.h"
#include "core/system/per_process.h"

namespace inspan::lazy {
namespace {

constexpr std::size_t kDeepest = 256;
constexpr std::size_t kFreelyHeldBytes = 32 * kMebibyte;
constexpr std::size_t kMaxHeldPerOwnByte = 16;

struct GraphMutex {
  std::mutex mutex;
};

bool is_overgrown(const Node& node) {
  return node.depth >= kDeepest ||
         node.held_bytes > std::max(kFreelyHeldBytes, kMaxHeldPerOwnByte * node.bytes());
}

/// Corrects the depths, which lag once operands have been computed. Counts each array once.
void measure(Node& node, std::unordered_set<const Node*>& seen, std::size_t& held_bytes) {
  if (!seen.insert(&node).second) return;
  if (node.storage != nullptr) held_bytes += node.bytes();
  std::size_t depth = 0;
  for (const NodePtr& operand : node.operands) {
    measure(*operand, seen, held_bytes);
    depth = std::max(depth, operand->depth + 1);
  }
  node.depth = depth;
}

}  // namespace

std::mutex& graph_mutex() {
  return per_process<GraphMutex>().mutex;
}

void Publisher::keep(Node& node, const StoragePtr& storage) {
  if (node.storage != nullptr) return;  // Another thread was quicker.
  if (node.is_borrowed || storage->is_borrowed()) return;
  node.storage = storage;
  node.depth.store(0, std::memory_order_relaxed);
  node.held_bytes.store(node.bytes(), std::memory_order_relaxed);
  for (NodePtr& operand : node.operands) dropped_.push_back(std::move(operand));
  node.operands.clear();
}

NodePtr make_node(Op op, DType dtype, Shape shape, Operands operands, Settings settings) {
  if (shape.size() > kMaxAxes) {
    fail(ErrorCode::too_large, "an array may have {} axes, not {}", kMaxAxes, shape.size());
  }
  auto node = std::make_shared<Node>();
  node->size = element_count(shape);
  double spanned = 1;  // An empty array's other extents must not overflow either.
  for (const std::size_t extent : shape) spanned *= static_cast<double>(std::max(extent, 1UL));
  if (spanned > static_cast<double>(kMaxElements)) {
    fail(ErrorCode::too_large, "the shape {} has too many elements: the limit is 2^40",
         to_text(shape));
  }
  node->dtype = dtype;
  for (const NodePtr& operand : operands) node->home = node->home != 0 ? node->home : operand->home;
  node->shape = std::move(shape);
  if (node->size == 0) {
    node->op = Op::constant;
    node->settings = {0};
    return node;
  }
  node->op = op;
  node->settings = std::move(settings);
  std::size_t depth = 0;
  std::size_t held_bytes = 0;
  node->is_inexact = may_round_otherwise(op, dtype);
  for (const NodePtr& operand : operands) {
    node->is_inexact |= operand->is_inexact;
    depth = std::max(depth, operand->depth + 1);
    held_bytes = std::min(held_bytes + operand->held_bytes, kMaxElements << 16);
  }
  node->depth.store(depth, std::memory_order_relaxed);
  node->held_bytes.store(held_bytes, std::memory_order_relaxed);
  node->operands = std::move(operands);
  return node;
}

NodePtr make_constant(DType dtype, Bits bits, Shape shape) {
  return make_node(Op::constant, dtype, std::move(shape), {}, {bits});
}

NodePtr make_stored(DType dtype, Shape shape, std::shared_ptr<Storage> storage) {
  NodePtr node = make_node(Op::stored, dtype, std::move(shape));
  if (node->size > 0) node->storage = std::move(storage);
  node->held_bytes = node->bytes();
  return node;
}

std::vector<NodePtr> make_primitive(const std::shared_ptr<Primitive>& primitive, Operands operands,
                                    std::span<const ArrayType> outputs) {
  const auto node_of = [&](DType dtype, const Shape& shape, Settings settings) {
    NodePtr node = make_node(Op::primitive, dtype, shape, std::move(operands), std::move(settings));
    if (node->op == Op::primitive) node->primitive = primitive;
    return node;
  };
  if (outputs.size() == 1) return {node_of(outputs[0].dtype, outputs[0].shape, {})};

  // The primitive's own node stands for the bytes of all, and no user sees it.
  Settings sizes;
  std::size_t total = 0;
  for (const auto& [dtype, shape] : outputs) {
    const std::size_t bytes = make_constant(dtype, 0, shape)->bytes();
    sizes.push_back(static_cast<std::int64_t>(bytes));
    total += bytes;
  }
  const NodePtr all = node_of(DType::uint8, {total}, std::move(sizes));
  std::vector<NodePtr> nodes;
  for (const auto& [dtype, shape] : outputs) {
    nodes.push_back(make_node(Op::output, dtype, shape, {all}, {std::ssize(nodes)}));
  }
  primitive->output_nodes.assign(nodes.begin(), nodes.end());
  return nodes;
}

std::shared_ptr<Storage> settled_storage(const Node& node) {
  const std::scoped_lock lock(graph_mutex());
  const Node* source = &node;
  while (source->op == Op::reshape && source->storage == nullptr)
    source = source->operands[0].get();
  const StoragePtr& storage = source->storage;
  return storage != nullptr && !storage->is_borrowed() && storage->is_on_host() ? storage : nullptr;
}

NodePtr as_result(NodePtr node) {
  return node->is_borrowed ? make_node(Op::reshape, node->dtype, node->shape, {node})
                           : std::move(node);
}

NodePtr materialization_point(const NodePtr& node) {
  // A reduction holds far more than its own bytes, but what is done with it still belongs to the
  // same expression. Only a step that joins arrays in memory can be part of a growing hoard.
  if (node->depth < kDeepest && (!is_overgrown(*node) || !is_elementwise(node->op))) return nullptr;
  const std::scoped_lock lock(graph_mutex());
  std::unordered_set<const Node*> seen;
  std::size_t held_bytes = 0;
  measure(*node, seen, held_bytes);
  node->held_bytes = held_bytes;
  if (node->depth < kDeepest) {
    std::size_t largest = 0;
    // NOLINTNEXTLINE(bugprone-nondeterministic-pointer-iteration-order): a maximum has none.
    for (const Node* part : seen) {
      if (part->storage != nullptr) largest = std::max(largest, part->bytes());
    }
    return is_overgrown(*node) && held_bytes > kMaxHeldPerOwnByte * largest ? node : nullptr;
  }
  // A broadcast may be far larger than what it shows.
  const bool is_larger = is_view(node->op) && node->size > node->operands[0]->size;
  return is_larger ? node->operands[0] : node;
}

}  // namespace inspan::lazy
