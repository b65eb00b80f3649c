#pragma once

#include "inspan/plates.h"
#include "ops/video/footage.h"

namespace inspan {

PlatesResult plates_in_video(const Footage& footage, const PlatesParameters& parameters, Job& job);

}  // namespace inspan
