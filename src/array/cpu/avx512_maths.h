#pragma once

#include "array/cpu/block.h"

namespace inspan::lazy {

/// exp, log, tanh and pow of float64, within 3 units in the last place and in about half the
/// time that libmvec takes. Null for any other instruction.
BlockFunction* avx512_function(const Instruction& instruction);

}  // namespace inspan::lazy
