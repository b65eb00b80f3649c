#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/numbers.h"
#include "image/transforms/resample.h"
#include "inspan/box.h"

namespace inspan {

/// The image at one scale, with a grid of windows on it.
struct Level {
  float scale = 1;
  std::size_t step = 1;  ///< Pixels from one window to the next: 1 or 2.
  std::size_t columns = 0;
  std::size_t rows = 0;
  std::size_t windows_before = 0;  ///< In the levels before it.
  std::vector<Tap> across;
  std::vector<Tap> down;
};

/// A window's place in the grid of a level.
struct Place {
  std::uint32_t level = 0;
  std::uint16_t row = 0;
  std::uint16_t column = 0;

  auto operator<=>(const Place&) const = default;
};

/// Whole rows of a level's windows.
struct Band {
  std::size_t level = 0;
  Range rows;
};

struct ScaleChoice {
  double factor = 1.1;
  Size least{};
  Size most{};  ///< With a side of 0: no limit.
};

/// The windows that OpenCV's detectMultiScale tries in an image of one size.
class Pyramid {
 public:
  Pyramid(Size image, Size window, const ScaleChoice& choice);

  [[nodiscard]] const std::vector<Level>& levels() const { return levels_; }
  [[nodiscard]] Size image() const { return image_; }
  [[nodiscard]] std::size_t windows() const { return windows_; }

  /// The rows whose first windows have these numbers, counting through all the levels.
  [[nodiscard]] std::vector<Band> bands(Range windows) const;
  /// In the image, which it may overhang.
  [[nodiscard]] Box box_at(Place place) const;

 private:
  Size image_;
  Size window_;
  std::vector<Level> levels_;
  std::size_t windows_ = 0;
};

/// The pixels that a run of windows covers, along one axis.
inline Range covered_by(Range windows, std::size_t step, std::int32_t side) {
  return {windows.begin * step, (windows.end - 1) * step + static_cast<std::size_t>(side)};
}

}  // namespace inspan
