#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "inspan/array.h"
#include "inspan/cascade.h"

namespace inspan {

/// A cascade of random features, whose stages each pass about half of the windows of `clouds`.
struct SyntheticCascade {
  Size window;
  bool is_lbp = false;
  bool has_tilted = false;
  std::size_t stages = 3;
  std::size_t trees = 4;  ///< In each stage.
  std::size_t nodes = 1;  ///< In each tree.
  std::uint32_t seed = 1;

  [[nodiscard]] std::string xml() const;
};

/// Grey, with detail at every scale, and a flat corner.
Array clouds(std::size_t width, std::size_t height, std::uint32_t seed);

struct KnownScan {
  Cascade cascade;
  Array grey;
};
/// Small scans that between them take every path of the kernel.
std::vector<KnownScan> known_answer_scans();

}  // namespace inspan
