#pragma once

#include "draw/chart.h"
#include "structure/ensemble.h"

namespace inspan {

/// Where frames lie along a chart.
struct FrameAxis {
  /// At their times if those rise, in picoseconds or nanoseconds, and else at their numbers.
  explicit FrameAxis(const Ensemble& ensemble);
  /// Things that are only counted, from 0.
  FrameAxis(std::string things, std::size_t count);

  [[nodiscard]] Chart::Scale for_points() const;
  /// For cells of one width, and so by their numbers unless their times are evenly spaced.
  [[nodiscard]] Chart::Scale for_cells() const;

  std::vector<double> places;

 private:
  Chart::Scale scale_;
  Chart::Scale numbers_;
};

}  // namespace inspan
