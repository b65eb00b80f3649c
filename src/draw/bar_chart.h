#pragma once

#include <optional>
#include <string>
#include <vector>

#include "inspan/array.h"
#include "inspan/box.h"

namespace inspan {

/// Horizontal bars on one scale. Its texts are the program's own, and are not escaped.
struct BarChart {
  struct Bar {
    std::string label;
    double value = 0;
    bool stands_out = false;
  };
  struct Group {
    std::string heading;
    std::vector<Bar> bars;
  };

  [[nodiscard]] std::string svg(std::optional<Size> wanted) const;
  /// RGB.
  [[nodiscard]] Array pixels(std::optional<Size> wanted) const;

  std::string title;
  std::vector<Group> groups;
};

}  // namespace inspan
