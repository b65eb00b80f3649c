#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "inspan/array.h"
#include "schedule/tasks/task.h"

// The sort that devices run, for SortTask and ScatterTask.

namespace inspan::lazy {

/// With `zeros_are_equal`, -0 does not sort before 0.
std::string merge_sort_source(DType dtype, bool zeros_are_equal);

constexpr std::size_t merge_sort_scratch(std::size_t elements) {
  return 4 * sizeof(std::int64_t) * elements;
}

/// In each row: the keys in order, and where in the row each came from. Both are of i64.
struct SortedRows {
  const DeviceBuffer* keys;
  const DeviceBuffer* places;
};

/// Sorts the rows that begin at the element `first` of `values`.
SortedRows merge_sort(DevicePiece& piece, const DeviceBuffer& values, std::size_t first,
                      std::size_t rows, std::size_t length);

}  // namespace inspan::lazy
