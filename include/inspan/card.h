#pragma once

#include <array>
#include <optional>
#include <vector>

#include "inspan/array.h"
#include "inspan/box.h"
#include "inspan/run.h"

namespace inspan {

/// docs/reference.md gives each field's meaning and range.
struct CardParameters {
  std::optional<Array> background{};
  double min_area = 0.01;
  double max_aspect = 2.4;
  double min_confidence = 0.5;
  std::optional<Size> size{};

  // Each of these asks for the output of the same name.
  bool rectified = false;
  bool picture = false;

  std::optional<Size> picture_size{};
};

struct Card {
  std::array<Point, 4> corners;  ///< Clockwise from the top left.
  double confidence = 0;
  Point centre;
  double angle = 0;  ///< Of the long sides: degrees clockwise from level, above -90 and up to 90.
};

struct CardResult : Result {
  std::vector<Card> cards;  ///< Largest first.
  std::optional<std::vector<Array>> rectified;
  Array picture;
};

/// Finds cards. The result is the same on every device, split and thread count.
INSPAN_API CardResult card(const Array& image, const CardParameters& parameters = {},
                           const RunOptions& options = {});

}  // namespace inspan
