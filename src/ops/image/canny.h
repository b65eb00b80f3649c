#pragma once

#include <cstdint>
#include <optional>

#include "core/job.h"
#include "inspan/array.h"

namespace inspan {

/// The edges of a grey image: 255 on them, else 0. Thresholds are on |dx| + |dy|; one that is not
/// given follows from the other, or from the image's own gradients.
Array canny(const Array& grey, std::optional<std::int64_t> low, std::optional<std::int64_t> high,
            Job& job);

}  // namespace inspan
