#pragma once

#include "schema/data_kind.h"

namespace inspan {

/// A Cascade, or a string for Cascade::load. Typed bytes may name an installed cascade, never a
/// file.
extern const DataKind kCascade;

}  // namespace inspan
