#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "core/job.h"
#include "core/memory/small_vector.h"

namespace inspan {

class Task;
struct Recipe;

/// Memory of the host that an array was made from.
struct HostBlock {
  std::shared_ptr<const void> memory;
  std::size_t bytes = 0;
  std::weak_ptr<const void> owner;  ///< The array whose memory it is.
};

/// How to make an array again on the CPU, should the device that has its only copy be lost. It
/// holds no device's memory, and the host's only in proportion to the array: a far larger source
/// serves for as long as something else keeps it.
struct Lineage {
  std::shared_ptr<Recipe> recipe;
  std::size_t output = 0;
  SmallVector<HostBlock, 2> kept{};
};

/// What stands for borrowed memory in recipes. Its owner may change it once these are gone.
using Loans = std::vector<std::shared_ptr<const void>>;

/// Gives a lineage to each of the task's outputs that only devices hold.
void record_lineage(const Task& task, Loans& loans, Job& job);

/// The array's bytes. Null if a source is gone.
std::shared_ptr<const void> replay(const Lineage& lineage, Job& job);

}  // namespace inspan
