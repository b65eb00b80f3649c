#pragma once

#include <memory>

#include "image/detector.h"

namespace inspan {

/// With the model and the angles that were left to be chosen. Throws if it has both a cascade and a
/// model, or a model's settings and no model.
DetectParameters completed(DetectParameters parameters, bool is_video);

/// For parameters that are complete.
std::unique_ptr<Detector> detector_for(const DetectParameters& parameters);

}  // namespace inspan
