#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "array/text/argument.h"

namespace inspan::lazy {

/// An operator's result for plain integers, as Python has it, so that `2**64 - 1` is exact. One
/// that no 64 bits hold is a float64 to anything but these operators. Nothing for other operands,
/// and where the result is no integer or needs more than 127 bits.
std::optional<Argument> apply_to_whole_numbers(std::string_view function,
                                               std::span<const Argument> operands);

}  // namespace inspan::lazy
