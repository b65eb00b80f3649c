#include "array/primitives/sort/merge_sort.h"

#include <fmt/core.h>

#include "array/fused/dialect.h"
#include "array/primitives/launches.h"

namespace inspan::lazy {
namespace {

constexpr std::string_view kMergeSortSource =
#include "array/primitives/sort/merge_sort.cl.inc"
    ;
constexpr std::size_t kRun = 8;  // As in the kernels.

/// A float's bits are in order once those of the negative ones are turned round.
constexpr std::string_view kFloatKey = R"(const i64 bits = BITS_OF_F{}(value);
  const i64 most = (i64)(~(u64)0 >> 1);
  const i64 size = bits & (i64)(~(u64)0 >> {});
  return value != value ? most : (bits < 0 ? -size - {} : size);)";

}  // namespace

std::string merge_sort_source(DType dtype, bool zeros_are_equal) {
  const std::size_t bits = 8 * size_of(dtype);
  return fmt::format(
      "typedef {} Sorted;\nFUNCTION i64 key_of(Sorted value) {{\n  {}\n}}\n\n{}", c_type(dtype),
      is_float(dtype) ? fmt::format(kFloatKey, bits, 65 - bits, zeros_are_equal ? 0 : 1)
                      : "return value;",
      kMergeSortSource);
}

SortedRows merge_sort(DevicePiece& piece, const DeviceBuffer& values, std::size_t first,
                      std::size_t rows, std::size_t length) {
  const std::size_t bytes = rows * length * sizeof(std::int64_t);
  const std::size_t runs = rows * ceil_div(length, kRun);
  SortedRows sorted{&piece.scratch(bytes), &piece.scratch(bytes)};
  SortedRows spare{&piece.scratch(bytes), &piece.scratch(bytes)};
  launch_in_parts(piece, "sort_runs", runs, kElementsInLaunch / kRun, values, first, *sorted.keys,
                  *sorted.places, rows, length);
  for (std::size_t width = kRun; width < length; width *= 2) {
    launch_in_parts(piece, "merge_pairs", runs, kElementsInLaunch / kRun, *sorted.keys,
                    *sorted.places, *spare.keys, *spare.places, rows, length, width);
    std::swap(sorted, spare);
  }
  return sorted;
}

}  // namespace inspan::lazy
