#pragma once

#include <array>
#include <cstddef>
#include <optional>

#include "inspan/array.h"

namespace inspan {

/// A frame's mean levels on a coarse grid: enough to tell one scene from another.
class Thumbnail {
 public:
  explicit Thumbnail(const Array& grey);

  /// 0 for the same view and about 0.6 for unrelated ones, whatever their brightness. The camera
  /// may have moved by an eighth of the frame.
  [[nodiscard]] double change_from(const Thumbnail& before) const;

 private:
  static constexpr int kSide = 24;
  static constexpr int kReach = 3;

  [[nodiscard]] float at(int x, int y) const {
    return levels_[static_cast<std::size_t>(y) * kSide + static_cast<std::size_t>(x)];
  }
  [[nodiscard]] double change_when_moved(const Thumbnail& before, int right, int down) const;

  std::array<float, std::size_t{kSide} * kSide> levels_{};  // Less their mean.
};

/// Takes the frames that are searched, in order.
class SceneCuts {
 public:
  explicit SceneCuts(double threshold) : threshold_(threshold) {}

  bool begins_scene(const Thumbnail& frame) {
    const bool is_cut = before_ && frame.change_from(*before_) > threshold_;
    before_ = frame;
    return is_cut;
  }

 private:
  double threshold_;
  std::optional<Thumbnail> before_;
};

}  // namespace inspan
