#pragma once

#include "ops/operation.h"

namespace inspan {

const Operation& hough_operation();

}  // namespace inspan
