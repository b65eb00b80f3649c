#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "core/job.h"

namespace inspan {

/// Work that shows one kernel, or a few.
struct Workload {
  std::string name;
  std::function<void(Job&)> run;
  std::size_t most_launches = SIZE_MAX;
};

/// Their arrays have about `side` squared elements, all zero: the worst for whatever counts or
/// sorts.
std::vector<Workload> array_workloads(std::size_t side);

/// On a picture of 1920 x 1080 and the like, with each length divided by `shrink`.
std::vector<Workload> operation_workloads(std::size_t shrink);

}  // namespace inspan
