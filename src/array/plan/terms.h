#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "array/graph/node.h"

namespace inspan::lazy {

/// A node as one evaluation sees it. Nodes that compute the same thing are one term.
struct Term {
  NodePtr node;
  std::vector<NodePtr> duplicates{};
  SmallVector<std::size_t, 3> operands{};
  std::shared_ptr<Storage> storage{};  ///< If it is computed already.

  bool is_named = false;  ///< Something outside this evaluation refers to it.
  bool was_fused = false;
  /// Of computing an element from what must be in memory anyway, and the largest of those arrays.
  int cost = 0;
  std::size_t largest_source = 0;
  bool reads_memory = false;  ///< Otherwise it is made of constants and indices.
  /// It has no view beneath it, so it can be read under any shape.
  bool is_flat = true;
  [[nodiscard]] Op op() const { return storage != nullptr ? Op::stored : node->op; }
};

/// A copy of the graph that other threads cannot change. Operands come before their users.
struct Terms {
  explicit Terms(std::span<const NodePtr> wanted, std::span<const NodePtr> also_stored = {});

  std::vector<Term> all;
  SmallVector<std::size_t, 1> roots;
  std::vector<std::size_t> carried;
};

}  // namespace inspan::lazy
