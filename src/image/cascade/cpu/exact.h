#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/job.h"
#include "image/cascade/flat_node.h"
#include "image/cascade/pyramid.h"

// The cascade in OpenCV's own arithmetic. The SIMD prefilter and the device kernel only throw out
// windows that it would certainly reject; what they leave, it decides. So all agree.

namespace inspan {

/// A window that passed every stage.
struct Hit {
  Place place;
  double score = 0;  ///< Its sum in the last stage.

  bool operator==(const Hit&) const = default;
};

/// The nodes, for a patch that holds a few neighbouring windows of one row.
struct ExactProgram {
  static constexpr std::size_t kPatchWindows = 16;

  explicit ExactProgram(const CascadeModel& model);

  std::size_t stride;
  std::size_t plane;  ///< Entries in each integral of a patch.
  std::vector<FlatNode> nodes;
};

/// For one thread.
class WindowClassifier {
 public:
  WindowClassifier(const CascadeModel& model, const ExactProgram& program, const Pyramid& pyramid,
                   const PaddedGrey& image, Job& job);

  /// Sorts the candidates, and appends those that OpenCV would report.
  void confirm(std::span<Place> candidates, std::vector<Hit>& hits);

 private:
  struct Window {
    const std::uint32_t* sums = nullptr;
    float inverse_contrast = 1;
  };

  void load_patch(Place first);
  void sum_tilted(std::size_t width);
  /// Nothing if it has too little contrast.
  std::optional<Window> window_at(Place place);
  [[nodiscard]] double stage_sum(const Window& window, const Stage& stage) const;
  std::optional<double> score(Place place);
  bool fails_first_stage(Place place);
  bool is_visited(Place place);

  const CascadeModel& model_;
  const ExactProgram& program_;
  const Pyramid& pyramid_;
  const PaddedGrey& image_;
  Job& job_;
  Resampler resampler_;
  std::optional<Place> patch_;  // Its first window.
  std::vector<std::uint8_t> pixels_;
  std::vector<std::uint32_t> sums_;  // Upright, tilted, then of squares.
  std::vector<std::uint32_t> diagonals_;
  Place visited_;  // A window that OpenCV is known to try.
};

}  // namespace inspan
