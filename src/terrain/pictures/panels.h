#pragma once

#include "terrain/pictures/scene.h"

namespace inspan {

/// With its title, axes, legend, contours, scale bar and north arrow.
void draw_map(Chart& chart, Box room, const Scene& scene, const MapPanel& panel, Job& job);
/// From the south-west, with its title, axes and exaggeration.
void draw_view(Chart& chart, Box room, const Scene& scene, const MapPanel& panel, Job& job);

}  // namespace inspan
