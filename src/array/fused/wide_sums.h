#pragma once

#include <string_view>

#include "array/plan/kernel.h"

// Sums of float32 are carried in float64, which wide.cl gives to devices that lack it.
namespace inspan::lazy {

/// The function of wide.cl that does an instruction's work, if one does.
std::string_view wide_function(const Instruction& instruction);

/// Whether it is part of a sum, and all that it does in float64 is in wide.cl.
bool only_sums_in_float64(const Kernel& kernel);

bool needs_float64(const Kernel& kernel);

}  // namespace inspan::lazy
