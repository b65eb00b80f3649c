#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "array/plan/kernel.h"

// A kernel in the dialect of prelude.cl. It is made of fixed words and counted names alone: every
// shape, stride and scalar is in a table that the kernel takes as an argument.

namespace inspan::lazy {

std::string device_source(const Kernel& kernel);

/// In elements: which is first in the input's buffer, and how many the whole input has.
struct InputExtent {
  std::int64_t origin;
  std::int64_t length;
};

std::vector<std::int64_t> argument_table(const Kernel& kernel, std::span<const InputExtent> inputs);

bool needs_float64(const Kernel& kernel);

}  // namespace inspan::lazy
