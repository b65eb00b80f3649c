#pragma once

#include <string>
#include <string_view>
#include <vector>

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

  /// As .svg, or in an image's format.
  [[nodiscard]] std::string encode(std::string_view extension) const;

  std::string title;
  std::vector<Group> groups;
};

}  // namespace inspan
