#pragma once

#include "ops/operation.h"

namespace inspan {

const Operation& card_operation();

}  // namespace inspan
