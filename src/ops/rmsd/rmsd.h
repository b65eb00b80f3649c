#pragma once

#include "ops/operation.h"

namespace inspan {

const Operation& rmsd_operation();

}  // namespace inspan
