#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "schema/operation.h"

namespace inspan {

/// A black image in which each pixel is white with this chance. The same on every machine.
Array speckles(std::size_t width, std::size_t height, double density, std::uint32_t seed);

std::vector<Sample> hough_samples();

}  // namespace inspan
