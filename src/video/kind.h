#pragma once

#include "schema/data_kind.h"

namespace inspan {

/// An Array that is an image, or a VideoInput. The contents tell which.
extern const DataKind kImageOrVideo;

}  // namespace inspan
