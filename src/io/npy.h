#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "inspan/array.h"

namespace inspan {

constexpr std::string_view kNpyMagic = "\x93NUMPY";

/// Reads versions 1 to 3, either byte order and either axis order. Types that arrays lack widen.
/// With an `owner` that keeps the file alive, elements that need no change are not copied.
Array decode_npy(std::string_view file, const std::shared_ptr<const void>& owner = nullptr);

std::string encode_npy(const Array& array);
/// What comes before the array's own bytes in that file.
std::string npy_header(DType dtype, const Shape& shape);

}  // namespace inspan
