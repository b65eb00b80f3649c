#pragma once

#include <functional>

#include "inspan/detect.h"
#include "ops/catalog.h"

namespace inspan {

DetectParameters detect_parameters(const Values& given);

/// The typed call, for an input that `load` adds to the arguments.
DetectResult detect_after(const std::function<void(Values&, Job&)>& load,
                          const DetectParameters& parameters, const RunOptions& options);

}  // namespace inspan
