#pragma once

#include "inspan/card.h"
#include "ops/operation.h"

namespace inspan {

const Operation& card_operation();
Values fields_of(const Card& card);

}  // namespace inspan
