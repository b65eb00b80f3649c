#pragma once

#include "inspan/search.h"
#include "schema/data_kind.h"

namespace inspan {

/// A Structure.
extern const DataKind kStructure;
/// A vector of them, in an Object.
extern const DataKind kStructures;
/// A StructureIndex.
extern const DataKind kStructureIndex;

}  // namespace inspan
