#pragma once

#include <cstdint>

#include "image/row_task.h"

// Stages that hold each sample of an 8-bit image against a level, or against another image's.

namespace inspan {

KernelSource compare_kernel();

/// Of two images of one shape. Unless it is absolute, what would be below 0 is 0.
Array difference(const Array& image, const Array& other, bool is_absolute, Job& job);

/// 255 where a sample is above the level, else 0; or the other way round.
Array above_level(const Array& image, int level, bool is_inverted, Job& job);
/// The same for how far it is above the other image's. The margin may be negative.
Array above_image(const Array& image, const Array& other, int margin, bool is_inverted, Job& job);

/// 128 and the difference, squeezed into 100 either way, so that its sign counts for much more
/// than its size.
Array soft_sign(const Array& image, const Array& other, Job& job);

/// Otsu's level, which parts a grey image's pixels into the two most distinct groups.
int otsu_level(const Array& grey, Job& job);

}  // namespace inspan
