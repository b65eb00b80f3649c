#pragma once

#include "inspan/card.h"
#include "ops/catalog.h"

namespace inspan {

Values fields_of(const Card& card);

}  // namespace inspan
