#pragma once

#include <functional>

#include "inspan/plates.h"
#include "ops/catalog.h"

namespace inspan {

PlatesParameters plates_parameters(const Values& given);

/// The typed call, for an input that `load` adds to the arguments.
PlatesResult plates_after(const std::function<void(Values&, Job&)>& load,
                          const PlatesParameters& parameters, const RunOptions& options);

Values fields_of(const Plate& plate);
Values fields_of(const PlateFrame& frame);
Values fields_of(const PlateTrack& track);

}  // namespace inspan
