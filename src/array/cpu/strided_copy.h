#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "inspan/array.h"

// Writing into part of an array. The source must lie apart from it.

namespace inspan::lazy {

/// The strides are in elements, one for each axis of the shape. `threads` are as RunOptions has
/// them.
void copy_strided(std::byte* to, std::span<const std::int64_t> to_strides, const std::byte* from,
                  std::span<const std::int64_t> from_strides, const Shape& shape,
                  std::size_t element_bytes, int threads = 1);

/// In the order of the places. One out of range is skipped. With `is_uniform`, all get `from[0]`.
void copy_to_places(std::span<std::byte> to, std::span<const std::size_t> places,
                    const std::byte* from, bool is_uniform, std::size_t element_bytes);

}  // namespace inspan::lazy
