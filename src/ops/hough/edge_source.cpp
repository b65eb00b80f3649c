#include "ops/hough/edge_source.h"

#include <algorithm>
#include <utility>

#include "core/fail.h"
#include "core/memory/buffer.h"
#include "image/edges/canny.h"
#include "image/grey.h"
#include "image/pixels.h"

namespace inspan {
namespace {

/// The level that does not vote, or nothing if the image is no map of edges.
std::optional<std::uint8_t> background_of(const TwoLevels& levels, std::size_t pixels, Job& job) {
  if (levels.dark == levels.bright) {
    // A mask may be empty or full, but an even grey is a photograph of nothing.
    if (levels.dark <= 1 || levels.dark == 255) return 0;
    return std::nullopt;
  }
  if (4 * levels.bright_pixels <= 3 * pixels) return levels.dark;
  job.warn(
      "the image has two levels and is mostly bright, so its dark pixels were taken as the "
      "edges; with edges 'none' every pixel that is not zero votes");
  return levels.bright;
}

/// Nearly any photograph has. It reads one row, so an image on a device need not be fetched.
bool has_three_levels_midway(const Array& image8, Job& job) {
  Shape shape = image8.shape();
  const std::size_t row_bytes = image8.size() / shape[0];
  const std::size_t first = std::exchange(shape[0], 1) / 2 * row_bytes;
  const StoragePtr storage = storage_of(image8);
  const auto* pixels =
      reinterpret_cast<const std::uint8_t*>(storage->read({first, first + row_bytes}, job));
  return !two_levels(to_grey(Array::borrow(std::span(pixels + first, row_bytes), shape), job), job);
}

}  // namespace

Array EdgeImage::as_mask() const {
  Buffer<std::uint8_t> mask(pixels.size());
  std::ranges::transform(
      pixels.values<std::uint8_t>(), mask.data(),
      [level = background](std::uint8_t pixel) { return pixel == level ? 0 : 255; });
  return std::move(mask).into_array(pixels.shape());
}

EdgeImage find_edges(const Array& image, const HoughParameters& parameters, Job& job) {
  if (parameters.canny_low && parameters.canny_high &&
      *parameters.canny_low > *parameters.canny_high) {
    fail(ErrorCode::invalid_argument, "canny_low ({}) must not be above canny_high ({})",
         *parameters.canny_low, *parameters.canny_high);
  }
  const ProfileScope scope(job.profiler(), "edges");
  if (parameters.edges == "none") return {.pixels = nonzero_pixels(image)};

  const Array seen = visible(image);
  const bool may_be_a_map = parameters.edges == "auto" && !has_three_levels_midway(seen, job);
  // Such a map is looked at on the CPU.
  const Where where = may_be_a_map ? where_it_lies(seen) : unless_divided(job);
  const Array grey = to_grey(seen, job, where);
  if (may_be_a_map) {
    if (const auto levels = two_levels(grey, job)) {
      if (const auto background = background_of(*levels, grey.size(), job)) {
        return {grey, *background};
      }
    }
  }
  return {.pixels = canny(grey, parameters.canny_low, parameters.canny_high, job, where),
          .is_from_canny = true};
}

}  // namespace inspan
