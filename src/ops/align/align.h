#pragma once

#include "ops/operation.h"

namespace inspan {

const Operation& align_operation();

}  // namespace inspan
