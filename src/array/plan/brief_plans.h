#pragma once

#include "array/graph/node.h"

// Planning, placing and reporting take several microseconds, which is more than NumPy needs for
// thousands of elements. So each thread remembers its plans for work that is too brief for a device
// or for a progress report, and runs them directly.

namespace inspan::lazy {

/// The node's storage, all on the host, if it has that or this could compute it. Otherwise null.
std::shared_ptr<Storage> compute_briefly(const NodePtr& node);

}  // namespace inspan::lazy
