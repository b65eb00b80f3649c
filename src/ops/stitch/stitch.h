#pragma once

#include "ops/operation.h"

namespace inspan {

const Operation& stitch_operation();

}  // namespace inspan
