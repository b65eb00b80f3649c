#pragma once

#include <optional>

#include "inspan/box.h"

// An operation that draws has the parameter picture_size, of Parameter::Kind::size.

namespace inspan {

constexpr const char* kPictureSizeHelp =
    "In pixels, as 1600x1200, from 200 to 8192 a side; a side of 0 follows from the other";

/// Throws if a side is out of range. An operation calls it before its work.
void check_picture_size(std::optional<Size> wanted);
/// `wanted`, checked; a side that it leaves open keeps the shape of `usual`.
Size picture_size_for(std::optional<Size> wanted, Size usual);

}  // namespace inspan
