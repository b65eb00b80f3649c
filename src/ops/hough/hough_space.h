#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "core/memory/buffer.h"
#include "inspan/hough.h"

namespace inspan {

/// A pixel votes, at this angle, for the bin round(x * cosine + y * sine). All three operations
/// are in float32, each rounded on its own, ties to even: that is what gives OpenCV's votes.
struct Angle {
  float cosine = 0;  ///< Divided by the rho step, as is `sine`.
  float sine = 0;
  std::int32_t first_bin = 0;  ///< The bin in the first cell of this angle's row.
};

/// The angles and bins of one transform. A row of votes holds only the bins that the image can
/// reach, with an empty cell at each end: about a third of OpenCV's row.
class HoughSpace {
 public:
  /// Throws if the parameters do not go together, or the votes would not fit in 1 GiB.
  HoughSpace(std::size_t width, std::size_t height, const HoughParameters& parameters);

  [[nodiscard]] std::size_t width() const { return width_; }
  [[nodiscard]] std::size_t height() const { return height_; }
  [[nodiscard]] std::span<const Angle> angles() const { return angles_; }
  [[nodiscard]] std::size_t row_cells() const { return row_cells_; }
  [[nodiscard]] double rho_step() const { return rho_step_; }

  /// The bins of OpenCV's row are these many, from `lowest_bin` up.
  [[nodiscard]] std::int32_t bin_count() const { return bin_count_; }
  [[nodiscard]] std::int32_t lowest_bin() const { return -((bin_count_ - 1) / 2); }

  [[nodiscard]] float rho_of(std::int32_t bin) const;
  [[nodiscard]] float theta_of(std::size_t angle) const;

  /// The votes in OpenCV's layout: int32, a row of bin_count() for each angle.
  [[nodiscard]] Array full_accumulator(std::span<const std::int32_t> votes) const;

 private:
  std::size_t width_;
  std::size_t height_;
  float rho_step_;
  float theta_step_;
  float first_theta_;
  std::int32_t bin_count_;
  float rho_bias_;  // In steps.
  std::size_t row_cells_ = 0;
  std::vector<Angle> angles_;
};

}  // namespace inspan
