#pragma once

#include "inspan/terrain.h"
#include "schema/data_kind.h"

namespace inspan {

/// A Terrain.
extern const DataKind kTerrain;

}  // namespace inspan
