#pragma once

#include "inspan/detect.h"
#include "ops/video/footage.h"

namespace inspan {

DetectResult detect_in_video(const Footage& footage, const DetectParameters& parameters, Job& job);

/// As the outputs `frames` and `tracks` are described.
Values fields_of(const DetectedFrame& frame);
Values fields_of(const Track& track);

}  // namespace inspan
