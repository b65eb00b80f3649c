#pragma once

#include "inspan/detect.h"
#include "video/video_input.h"

namespace inspan {

DetectResult detect_in_video(const VideoInput& video, const DetectParameters& parameters, Job& job);

/// As the outputs `frames` and `tracks` are described.
Values fields_of(const DetectedFrame& frame);
Values fields_of(const Track& track);

}  // namespace inspan
