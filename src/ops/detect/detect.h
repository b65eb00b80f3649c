#pragma once

#include "inspan/detect.h"
#include "ops/catalog.h"

namespace inspan {

DetectParameters detect_parameters(const Values& given);

}  // namespace inspan
