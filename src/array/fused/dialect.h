#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "array/graph/op.h"
#include "array/graph/settings.h"

// Pieces of C for kernels of any element type.

namespace inspan::lazy {

/// What each source of the array language begins with. It fixes groups of kGroupThreads.
constexpr std::string_view kKernelHeading =
    "#pragma inspan group_size 256\n"
    "typedef signed char i8;\ntypedef short i16;\ntypedef unsigned short u16;\n"
    "#define LESSER(x, y) ((x) < (y) ? (x) : (y))\n"
    "#define GREATER(x, y) ((x) > (y) ? (x) : (y))\n"
    // Signed, since Oclgrind lacks the saturating subtraction that LLVM makes of an unsigned form.
    "#define STEPS(first, end, step) ((u64)GREATER((i64)(end) + (step) - 1 - (first), 0) / "
    "(step))\n";

/// "i32". Booleans are u8.
std::string_view c_type(DType type);

/// The C for an elementwise operation on variables or table entries, apart from look-ups.
std::string c_expression(Op op, DType type, DType operand_type, std::string_view x,
                         std::string_view y = {}, std::string_view z = {});

/// What must be defined before an instruction that gives `type` from `operand_type`, in order.
std::vector<std::string> c_helpers(Op op, DType type, DType operand_type);

/// Defines `Total fold(Total, Total)`, for any fold but argmin and argmax.
std::string c_fold(Fold fold, DType total);

}  // namespace inspan::lazy
