#pragma once

#include "ops/operation.h"

namespace inspan {

const Operation& eval_operation();

}  // namespace inspan
