#pragma once

#include <vector>

#include "array/graph/node.h"

namespace inspan::lazy {

// A loop that reads a number at each step leaves its other arrays pending, and their expressions
// would grow: a new kernel each time, which a device must compile. So each evaluation that a device
// may take ends a round of its thread, and an array that is still pending when a later round builds
// on it is stored with the next evaluation. Every step then has the same kernels.

/// For a node that no other thread has seen yet.
void note_carried_operands(Node& node);

/// Ends the round, and gives the arrays that it carried over.
std::vector<NodePtr> end_round();

}  // namespace inspan::lazy
