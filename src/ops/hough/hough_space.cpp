#include "ops/hough/hough_space.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/fail.h"

namespace inspan {
namespace {

constexpr std::size_t kMaxCells = std::size_t{1} << 28;

std::size_t angle_count(const HoughParameters& parameters) {
  const double range = parameters.max_angle - parameters.min_angle;
  if (range < 0 || range > 180) {
    fail(ErrorCode::invalid_argument,
         "max_angle must be from 0 to 180 degrees above min_angle, but they are {} and {}",
         parameters.max_angle, parameters.min_angle);
  }
  // Both ends count, unless the last is the first turned by 180 degrees.
  const auto steps =
      static_cast<std::int64_t>(range * static_cast<double>(parameters.angles) / 180 + 1e-9);
  return static_cast<std::size_t>(std::min(steps + 1, parameters.angles));
}

void check_cells(std::size_t angles, std::size_t bins) {
  if (angles * bins > kMaxCells) {
    fail(ErrorCode::too_large,
         "{} angles by {} distances is more than the limit of {} cells; use fewer angles or a "
         "larger rho",
         angles, bins, kMaxCells);
  }
}

}  // namespace

HoughSpace::HoughSpace(std::size_t width, std::size_t height, const HoughParameters& parameters)
    : width_(width),
      height_(height),
      rho_step_(static_cast<float>(parameters.rho)),
      theta_step_(static_cast<float>(std::numbers::pi / static_cast<double>(parameters.angles))),
      first_theta_(static_cast<float>(parameters.min_angle * std::numbers::pi / 180)),
      bin_count_(static_cast<std::int32_t>(
          std::lrint(static_cast<float>(2 * (width + height) + 1) / rho_step_))),
      // With an even count, OpenCV 4.6 reports half a step less than the bin's middle.
      rho_bias_(bin_count_ % 2 == 0 && !parameters.centre_rho.value_or(true) ? -0.5F : 0),
      angles_(angle_count(parameters)) {
  if (bin_count_ < 3) {
    fail(ErrorCode::invalid_argument, "rho {} is too coarse for an image of {} x {} pixels",
         parameters.rho, width, height);
  }
  const double per_rho = 1 / rho_step_;
  float theta = first_theta_;  // Summed in float32 as OpenCV does; exact angles move 9% of lines.
  for (Angle& angle : angles_) {
    angle.cosine = static_cast<float>(std::cos(static_cast<double>(theta)) * per_rho);
    angle.sine = static_cast<float>(std::sin(static_cast<double>(theta)) * per_rho);
    theta += theta_step_;

    // Rounding keeps order, so the corners hold the extremes.
    const float across = static_cast<float>(width - 1) * angle.cosine;
    const float down = static_cast<float>(height - 1) * angle.sine;
    const long low = std::lrint(std::min(across, 0.0F) + std::min(down, 0.0F));
    const long high = std::lrint(std::max(across, 0.0F) + std::max(down, 0.0F));
    angle.first_bin = static_cast<std::int32_t>(low - 1);
    row_cells_ = std::max(row_cells_, static_cast<std::size_t>(high - low + 3));
  }
  row_cells_ = round_up(row_cells_, BufferPool::kAlignment / sizeof(std::int32_t));
  const bool wants_full_rows = parameters.accumulator || parameters.accumulator_image;
  check_cells(angles_.size(), wants_full_rows
                                  ? std::max(row_cells_, static_cast<std::size_t>(bin_count_))
                                  : row_cells_);
}

float HoughSpace::rho_of(std::int32_t bin) const {
  return (static_cast<float>(bin) + rho_bias_) * rho_step_;
}

float HoughSpace::theta_of(std::size_t angle) const {
  return first_theta_ + static_cast<float>(angle) * theta_step_;
}

Array HoughSpace::full_accumulator(std::span<const std::int32_t> votes) const {
  const auto bins = static_cast<std::size_t>(bin_count_);
  Buffer<std::int32_t> full(angles_.size() * bins, 0);
  for (std::size_t angle = 0; angle < angles_.size(); ++angle) {
    const std::int32_t first = angles_[angle].first_bin;
    const std::int32_t begin = std::max(first, lowest_bin());
    const std::int32_t end =
        std::min(first + static_cast<std::int32_t>(row_cells_), lowest_bin() + bin_count_);
    std::copy_n(&votes[angle * row_cells_] + (begin - first), end - begin,
                &full[angle * bins] + (begin - lowest_bin()));
  }
  return std::move(full).into_array({angles_.size(), bins});
}

}  // namespace inspan
