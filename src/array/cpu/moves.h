#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

#include "core/system/simd.h"

namespace inspan::lazy {

/// An output this large would only push the inputs out of the caches.
constexpr std::size_t kStreamedBytes = std::size_t{8} << 20;

/// Loops that only move memory, for one target.
struct Moves {
  static const Moves& of(SimdTarget target);

  /// With an element of 1, 2, 4, 8 or 16 bytes.
  void (*fill)(void* to, const void* element, std::size_t element_bytes, std::size_t count);
  void (*count_up)(std::int64_t* to, std::int64_t first, std::int64_t step, std::size_t count);
  /// For up to a few pages, with which memcpy is slow to start.
  void (*copy)(std::byte* to, const std::byte* from, std::size_t bytes);
  /// Past the caches. The caller ends a series of them with a fence.
  void (*stream)(std::byte* to, const std::byte* from, std::size_t bytes);
  /// Eight neighbours from each of `lines` places go to eight rows. Strides are in elements.
  void (*turn_eight)(std::uint64_t* to, std::size_t pitch, const std::uint64_t* from,
                     std::int64_t stride, std::size_t lines);
  /// The lowest and the highest.
  std::pair<std::int64_t, std::int64_t> (*extremes)(const std::int64_t* values, std::size_t count);
};

}  // namespace inspan::lazy
