#pragma once

#include <vector>

#include "ops/stitch/differences.h"

namespace inspan {

/// Lays 8-bit grey or RGB images at their places, on black. Where they overlap, each counts the
/// more the further in a pixel lies. With `matches_exposure`, each is scaled to the one before.
Array blended(const std::vector<Array>& images, const std::vector<Shift>& places,
              bool matches_exposure, Job& job);

}  // namespace inspan
