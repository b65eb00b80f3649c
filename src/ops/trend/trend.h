#pragma once

#include "inspan/trend.h"
#include "ops/operation.h"

namespace inspan {

const Operation& trend_operation();
const Operation& surface_operation();

}  // namespace inspan
