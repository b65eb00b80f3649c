#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "inspan/array.h"
#include "schedule/tasks/task.h"

// The sort of long rows on devices, for SortTask and ScatterTask.

namespace inspan::lazy {

/// Defines the types Sorted and Key, and `key_of`, whose order is that of the values. With
/// `zeros_are_equal`, -0 does not sort before 0.
std::string sort_key_source(DType dtype, bool zeros_are_equal);

/// Places in a row are counted in 32 bits.
constexpr std::size_t kLongestRadixRow = (std::size_t{1} << 32) - (1 << 17);

class RadixSort {
 public:
  /// A buffer, and the index of an element in it.
  struct Rows {
    const DeviceBuffer* buffer = nullptr;
    std::size_t first = 0;
  };
  struct Sorted {
    const DeviceBuffer* values;
    const DeviceBuffer* places;  ///< Of u32, if they are carried.
  };

  RadixSort(DType dtype, bool carries_places, std::size_t rows, std::size_t length);

  /// It needs sort_key_source before it.
  [[nodiscard]] std::string source() const;
  [[nodiscard]] std::size_t scratch_bytes() const;

  /// Sorts by the keys' lowest bytes. An `output` gets the values, or the int64 places if those are
  /// carried; without one, both are left in scratch memory.
  Sorted run(DevicePiece& piece, Rows input, std::size_t key_bytes, Rows output) const;

 private:
  [[nodiscard]] std::size_t rounds() const;

  std::size_t value_bytes_;
  bool carries_places_;
  std::size_t rows_;
  std::size_t length_;
  std::size_t part_;
  std::size_t parts_;
};

}  // namespace inspan::lazy
