#pragma once

#include <cstddef>
#include <cstdint>

#include "inspan/expr.h"

namespace inspan::lazy {

[[noreturn]] void refuse_index(std::int64_t index, const Shape& shape, std::size_t axis);

/// As int64 counted from the start. It computes their extremes now, and throws if out of range.
Expr checked_indices(const Expr& indices, const Shape& shape, std::size_t axis);

/// take() for indices that are checked.
Expr take_unchecked(const Expr& a, const Expr& indices, std::size_t axis);

}  // namespace inspan::lazy
