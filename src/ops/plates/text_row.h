#pragma once

#include <optional>

#include "core/job.h"
#include "image/geometry.h"
#include "inspan/array.h"

namespace inspan {

/// A quad of a grey image as an upright image of this size, averaged where that shrinks it.
Array cut_out(const Array& grey, const Quad& quad, Size size, Job& job);

/// The row of dark characters in or near a detector's box: clockwise from the top left, along their
/// tops and feet, with sides that lean as they do. Characters at its ends may be missing.
std::optional<Quad> find_text_row(const Array& grey, const Box& box, Job& job);

}  // namespace inspan
