#pragma once

#include <cstdint>
#include <optional>

#include "image/geometry.h"
#include "image/row_task.h"

namespace inspan {

KernelSource warp_kernel();

/// An 8-bit grey or RGB image, sampled bilinearly at the places that `to_source` gives, to a 256th
/// of a pixel. Beyond it lies `fill`, or without that its nearest pixel.
Array warped(const Array& image8, const Homography& to_source, Size size,
             std::optional<std::uint8_t> fill, Job& job);

/// The mean lengths of a quad's opposite sides.
Size natural_size(const Quad& quad);

}  // namespace inspan
