#pragma once

#include <memory>
#include <vector>

#include "array/graph/node.h"
#include "schedule/stored_task.h"

// The steps that are not fused: each goes from arrays in memory to an array in memory.

namespace inspan::lazy {

/// Null for solve and fft. `operand_type` is the first operand's.
std::unique_ptr<StoredTask> primitive_task(const Node& node, DType operand_type,
                                           std::vector<StoragePtr> inputs, StoragePtr output,
                                           const Job& job);

/// Both work in float64, on the CPU.
void solve_systems(const Node& node, const std::vector<StoragePtr>& inputs, Storage& output,
                   Job& job);
void transform_rows(const Node& node, const std::vector<StoragePtr>& inputs, Storage& output,
                    Job& job);

}  // namespace inspan::lazy
