#pragma once

#include <vector>

#include "array/graph/node.h"

namespace inspan::lazy {

/// A result that is still to be computed keeps its operand alive, so a list of each step's sum
/// would keep every step's array. This notes a new node if it is far smaller than an operand, and
/// gives this thread's earlier such results that have waited too long. The caller computes them.
std::vector<NodePtr> overdue_results(const NodePtr& node);

}  // namespace inspan::lazy
