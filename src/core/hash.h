#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace inspan {

/// Of the parts in a row, in hexadecimal.
std::string sha256(const std::vector<std::string_view>& parts);

/// zlib's CRC-32. `before` is that of the bytes that came earlier.
std::uint32_t checksum_of(std::string_view bytes, std::uint32_t before = 0);

}  // namespace inspan
