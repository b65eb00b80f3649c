#pragma once

#include <cstddef>

#include "core/element_types.h"
#include "core/job.h"

namespace inspan::lazy {

struct RowToSort {
  bool gives_indices;
  DType dtype;
  const std::byte* input;
  std::byte* output;
  std::size_t length;
  std::size_t threads;
  std::span<const std::size_t> ranks{};  ///< As Sort has them.
};

/// On the CPU, with no memory but the output.
void sort_row(const RowToSort& row, Job& job);

}  // namespace inspan::lazy
