#pragma once

#include "inspan/plates.h"
#include "video/video_input.h"

namespace inspan {

PlatesResult plates_in_video(const VideoInput& video, const PlatesParameters& parameters, Job& job);

}  // namespace inspan
