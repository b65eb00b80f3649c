#include "image/detector.h"

#include <algorithm>
#include <tuple>

#include "core/boxes.h"
#include "core/fail.h"

namespace inspan {

Box region_of(const Array& image, const std::optional<Box>& roi) {
  const Box whole = bounds_of(image);
  const Box region = roi ? intersection(*roi, whole) : whole;
  if (!roi || !is_empty(region)) return region;
  fail(ErrorCode::invalid_argument, "roi {},{},{},{} holds no pixel of the {} x {} image", roi->x,
       roi->y, roi->width, roi->height, whole.width, whole.height);
}

void check_sizes(const DetectParameters& parameters) {
  const Size least = parameters.min_size.value_or(Size());
  const Size most = parameters.max_size.value_or(Size());
  if (most.width > 0 && most.height > 0 &&
      (least.width > most.width || least.height > most.height)) {
    fail(ErrorCode::invalid_argument, "min_size {}x{} is larger than max_size {}x{}", least.width,
         least.height, most.width, most.height);
  }
}

void sort_detections(std::vector<Detection>& found) {
  std::ranges::stable_sort(found, {}, [](const Detection& one) {
    const auto [x, y, width, height] = one.box;
    return std::tuple(-one.votes, -one.score, y, x, width, height);
  });
}

DetectionArrays::DetectionArrays(const std::vector<Detection>& found) {
  std::vector<std::int32_t> sides;
  std::vector<double> sums(found.size());
  std::vector<std::int32_t> counts(found.size());
  for (const Detection& one : found) {
    sides.insert(sides.end(), {one.box.x, one.box.y, one.box.width, one.box.height});
  }
  std::ranges::transform(found, sums.begin(), &Detection::score);
  std::ranges::transform(found, counts.begin(), &Detection::votes);
  labels.resize(found.size());
  std::ranges::transform(found, labels.begin(), &Detection::label);
  boxes = Array::copy(sides, {found.size(), 4});
  scores = Array::copy(sums, {found.size()});
  votes = Array::copy(counts, {found.size()});
}

}  // namespace inspan
