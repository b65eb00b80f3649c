#pragma once

#include "ops/operation.h"

namespace inspan {

const Operation& index_operation();
const Operation& search_operation();

}  // namespace inspan
