#pragma once

#include "inspan/plates.h"
#include "ops/catalog.h"

namespace inspan {

PlatesParameters plates_parameters(const Values& given);

Values fields_of(const Plate& plate);
Values fields_of(const PlateFrame& frame);
Values fields_of(const PlateTrack& track);

}  // namespace inspan
