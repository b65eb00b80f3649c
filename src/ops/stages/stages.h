#pragma once

#include "ops/operation.h"

// The stages of ops/image/, as operations of their own.

namespace inspan {

const Operation& grey_operation();
const Operation& subtract_operation();
const Operation& threshold_operation();
const Operation& blur_operation();
const Operation& edges_operation();
const Operation& blobs_operation();
const Operation& warp_operation();

}  // namespace inspan
