#pragma once

#include <string>
#include <string_view>

#include "inspan/array.h"

namespace inspan {

constexpr std::string_view kNpyMagic = "\x93NUMPY";

/// Reads versions 1 to 3, either byte order and either axis order. Types that arrays lack widen.
Array decode_npy(std::string_view file);

std::string encode_npy(const Array& array);

}  // namespace inspan
