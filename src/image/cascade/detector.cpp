#include "image/cascade/detector.h"

#include "core/boxes.h"
#include "core/fail.h"
#include "image/cascade/grouping.h"
#include "image/cascade/scan_task.h"
#include "image/grey.h"
#include "schedule/executor.h"

namespace inspan {

Cascade cascade_of(const std::optional<std::variant<std::string, Cascade>>& given,
                   const std::string& otherwise) {
  if (!given) return Cascade::load(otherwise);
  const auto* name = std::get_if<std::string>(&*given);
  return name != nullptr ? Cascade::load(*name) : std::get<Cascade>(*given);
}

CascadeDetector::CascadeDetector(DetectParameters parameters)
    : parameters_(std::move(parameters)), cascade_(cascade_of(parameters_.cascade, "face")) {
  check_sizes(parameters_);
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
  sort_detections(found);
  return found;
}

}  // namespace inspan
