#pragma once

#include <cstdint>
#include <optional>

#include "image/row_task.h"

namespace inspan {

/// The edges of a grey image: 255 on them, else 0. Thresholds are on |dx| + |dy|; one that is not
/// given follows from the other, or from the image's own gradients.
Array canny(const Array& grey, std::optional<std::int64_t> low, std::optional<std::int64_t> high,
            Job& job, Where where = Where::cpu);

/// The same for a grey or RGB image, by the strongest ridge in any channel, on any device.
Array colour_canny(const Array& image8, std::int16_t low, std::int16_t high, Job& job);

}  // namespace inspan
