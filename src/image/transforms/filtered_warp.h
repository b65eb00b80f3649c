#pragma once

#include <cstdint>
#include <optional>

#include "core/job.h"
#include "image/geometry.h"
#include "inspan/array.h"

namespace inspan {

/// Any image as a person sees it, through the map, in its own depth. Where the map shrinks it, each
/// pixel is a mean of those that it stands for. `fill` is a level from 0 to 255. With 8 bits and no
/// shrinking this is `warped`; otherwise it runs on the CPU.
Array resampled(const Array& image, const Homography& to_source, Size size,
                std::optional<std::uint8_t> fill, Job& job);

}  // namespace inspan
