#pragma once

#include "inspan/detect.h"
#include "ops/catalog.h"

namespace inspan {

/// For a video.
DetectParameters detect_parameters(const Values& given);

}  // namespace inspan
