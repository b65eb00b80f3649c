#include "image/cascade/detector.h"

#include <algorithm>
#include <tuple>

#include "core/boxes.h"
#include "core/fail.h"
#include "image/cascade/grouping.h"
#include "image/cascade/scan_task.h"
#include "image/grey.h"
#include "schedule/executor.h"

namespace inspan {
namespace {

Cascade cascade_of(const DetectParameters& parameters) {
  const auto* name = std::get_if<std::string>(&parameters.cascade);
  return name != nullptr ? Cascade::load(*name) : std::get<Cascade>(parameters.cascade);
}

auto rank_of(const Detection& found) {
  const auto [x, y, width, height] = found.box;
  return std::tuple(-found.votes, -found.score, y, x, width, height);
}

}  // namespace

Box region_of(const Array& grey, const std::optional<Box>& roi) {
  const Box whole = bounds_of(grey);
  const Box region = roi ? intersection(*roi, whole) : whole;
  if (!roi || !is_empty(region)) return region;
  fail(ErrorCode::invalid_argument, "roi {},{},{},{} holds no pixel of the {} x {} image", roi->x,
       roi->y, roi->width, roi->height, whole.width, whole.height);
}

CascadeDetector::CascadeDetector(const DetectParameters& parameters)
    : parameters_(parameters), cascade_(cascade_of(parameters)) {
  const Size least = parameters.min_size.value_or(Size());
  const Size most = parameters.max_size.value_or(Size());
  if (most.width > 0 && most.height > 0 &&
      (least.width > most.width || least.height > most.height)) {
    fail(ErrorCode::invalid_argument, "min_size {}x{} is larger than max_size {}x{}", least.width,
         least.height, most.width, most.height);
  }
}

std::shared_ptr<const Pyramid> CascadeDetector::pyramid_for(Size size, Job& job) {
  const std::scoped_lock lock(mutex_);
  if (last_pyramid_ != nullptr && size == last_size_) return last_pyramid_;
  const ScaleChoice choice{parameters_.scale, parameters_.min_size.value_or(Size()),
                           parameters_.max_size.value_or(Size())};
  const Size window = cascade_.window();
  if (size.width < window.width || size.height < window.height) {
    job.warn(fmt::format("nothing can be found in {} x {} pixels: the cascade's window is {} x {}",
                         size.width, size.height, window.width, window.height));
  }
  last_pyramid_ = std::make_shared<const Pyramid>(size, window, choice);
  last_size_ = size;
  return last_pyramid_;
}

std::vector<Detection> CascadeDetector::find(const Array& grey, Job& job,
                                             std::optional<std::size_t> turn) {
  const Box region = region_of(grey, parameters_.roi);
  const std::shared_ptr<const Pyramid> pyramid = pyramid_for({region.width, region.height}, job);
  PaddedGrey image(grey, region);
  if (parameters_.equalize) equalize(image.pixels());
  const bool is_as_given = !parameters_.equalize && image.pixels().size() == grey.size();
  ScanTask task({cascade_.loaded(), *pyramid, image,
                 is_as_given && is_on_a_device(grey) ? storage_of(grey) : nullptr},
                turn);
  execute(task, job);

  const ProfileScope scope(job.profiler(), "group");
  std::vector<Detection> found;
  for (const Hit& hit : task.take_hits()) found.push_back({pyramid->box_at(hit.place), hit.score});
  found = group_windows(std::move(found), parameters_.neighbors, job);
  for (Detection& one : found) {
    one.box.x += region.x;
    one.box.y += region.y;
    one.box = intersection(one.box, region);
  }
  std::ranges::sort(found, {}, rank_of);
  return found;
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
  boxes = Array::copy(sides, {found.size(), 4});
  scores = Array::copy(sums, {found.size()});
  votes = Array::copy(counts, {found.size()});
}

}  // namespace inspan
