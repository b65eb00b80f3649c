#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// An array that is put on a device is computed there, and so is all that is built from it, unless
// the caller names other devices. Nodes carry the device as a number, of which 0 is "auto".

namespace inspan::lazy {

/// For an id that has been checked.
std::uint8_t home_numbered(std::string_view device);
std::string home_named(std::uint8_t home);

}  // namespace inspan::lazy
