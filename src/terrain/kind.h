#pragma once

#include "inspan/terrain.h"
#include "schema/data_kind.h"

namespace inspan {

/// A Terrain.
extern const DataKind kTerrain;
/// The same, for outputs that offer the formats of points too, or only those.
extern const DataKind kGridOrPoints;
extern const DataKind kPoints;

}  // namespace inspan
