#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "inspan/array.h"
#include "inspan/box.h"
#include "inspan/run.h"

namespace inspan {

/// docs/reference.md gives each field's meaning and range.
struct HoughParameters {
  std::int64_t angles = 180;
  double rho = 1;
  std::optional<std::int64_t> threshold{};
  bool merge = true;
  std::string edges = "auto";
  double min_angle = 0;
  double max_angle = 180;
  std::optional<std::int64_t> max_lines{};
  std::optional<double> merge_distance{};
  double merge_angle = 5;
  std::optional<bool> centre_rho{};
  std::optional<std::int64_t> canny_low{};
  std::optional<std::int64_t> canny_high{};

  // Each of these asks for the output of the same name.
  bool picture = false;
  bool accumulator = false;
  bool accumulator_image = false;
  bool edge_map = false;
  std::optional<Size> picture_size{};
};

struct HoughResult : Result {
  Array lines;      ///< float64, a row of rho, theta, votes for each line; strongest first.
  Array endpoints;  ///< float64, a row of x1, y1, x2, y2 for each line.
  std::int64_t threshold = 0;
  std::int64_t edge_pixels = 0;
  std::string edges;
  Array picture;
  Array accumulator;
  Array accumulator_image;
  Array edge_map;
};

/// Finds straight lines. The result is the same on every device, split and thread count.
INSPAN_API HoughResult hough(const Array& image, const HoughParameters& parameters = {},
                             const RunOptions& options = {});

}  // namespace inspan
