#pragma once

#include <array>
#include <cstdint>
#include <span>

namespace inspan {

using Colour = std::array<std::uint8_t, 3>;

constexpr Colour kWhite = {255, 255, 255};

/// `one` at 0, and `other` at 1.
Colour mixed(Colour one, Colour other, double share);
/// Along evenly spaced stops, from 0 to 1.
Colour colour_along(std::span<const Colour> stops, double share);

}  // namespace inspan
