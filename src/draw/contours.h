#pragma once

#include <vector>

#include "draw/chart.h"
#include "draw/lattice.h"

namespace inspan {

/// The lines at the levels, which are multiples of `step`, with some of their numbers. The
/// lattice's outer places lie on the area's outer pixels.
void draw_contours(Chart& chart, const Box& area, const Lattice& lattice,
                   const std::vector<double>& levels, double step);

/// With a white rim, to be read on any colour.
void write_with_halo(Canvas& canvas, const Font& font, Point at, std::string_view text,
                     Placing placing);

}  // namespace inspan
