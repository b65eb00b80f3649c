#include "neural/detector.h"

#include <algorithm>

#include "core/boxes.h"
#include "core/fail.h"
#include "core/text.h"
#include "image/pixels.h"

namespace inspan {
namespace {

std::vector<std::string> listed(std::string_view list) {
  if (trim(list).empty()) return {};
  const std::vector<std::string_view> words = split(list, ',');
  return {words.begin(), words.end()};
}

Box box_around(Point centre, Point size) {
  const auto whole = [](double place) {
    return static_cast<std::int32_t>(std::lround(std::clamp(place, -1e6, 1e6)));
  };
  const Point first = centre - 0.5 * size;
  const Point last = centre + 0.5 * size;
  return {whole(first.x), whole(first.y), whole(last.x) - whole(first.x),
          whole(last.y) - whole(first.y)};
}

}  // namespace

std::unique_ptr<Detector> network_detector(const std::shared_ptr<Network>& network,
                                           const DetectParameters& parameters) {
  return network->is_yunet() ? yunet_detector(network, parameters)
                             : yolo_detector(network, parameters);
}

NetworkDetector::NetworkDetector(DetectParameters parameters, std::vector<std::string> names,
                                 double most_overlap)
    : parameters_(std::move(parameters)),
      names_(parameters_.class_names.empty() ? std::move(names) : listed(parameters_.class_names)),
      wanted_(listed(parameters_.classes)),
      most_overlap_(most_overlap) {
  check_sizes(parameters_);
  for (std::string& name : wanted_) {
    if (std::ranges::count(names_, name) > 0) continue;
    const std::optional<std::size_t> number = parse_number<std::size_t>(name);
    if (!number || (!names_.empty() && *number >= names_.size())) {
      fail(ErrorCode::invalid_argument, "the model has no class {}; {}", quote(name),
           names_.empty() ? "it names none, so give numbers or class_names"
                          : "it has " + printable(join(names_, ", ")));
    }
    name = names_.empty() ? std::to_string(*number) : names_[*number];
  }
}

bool NetworkDetector::is_wanted(const Detection& found) const {
  const Size least = parameters_.min_size.value_or(Size());
  const Size most = parameters_.max_size.value_or(Size());
  const bool is_too_large = most.width > 0 && most.height > 0 &&
                            (found.box.width > most.width || found.box.height > most.height);
  return found.box.width >= least.width && found.box.height >= least.height && !is_too_large &&
         (wanted_.empty() || std::ranges::count(wanted_, found.label) > 0);
}

std::vector<Detection> NetworkDetector::find(const Array& image8, Job& job,
                                             std::optional<std::size_t> turn) {
  const Box region = region_of(image8, parameters_.roi);
  std::vector<Detection> all;
  for (const Candidate& one : candidates(cropped(image8, region), job, turn)) {
    if (!std::isfinite(one.centre.x + one.centre.y + one.size.x + one.size.y + one.score)) continue;
    const Point corner{static_cast<double>(region.x), static_cast<double>(region.y)};
    const Box box = intersection(box_around(corner + one.centre, one.size), region);
    if (is_empty(box)) continue;
    all.push_back({box, one.score, 1,
                   one.kind < names_.size() ? names_[one.kind] : std::to_string(one.kind)});
  }
  sort_detections(all);
  std::vector<Detection> found;
  for (Detection& one : all) {
    job.checkpoint();
    const auto is_same = [&](const Detection& better) {
      return overlap_of(better.box, one.box) > most_overlap_ && better.label == one.label;
    };
    if (std::ranges::none_of(found, is_same)) found.push_back(std::move(one));
  }
  std::erase_if(found, [&](const Detection& one) { return !is_wanted(one); });
  return found;
}

}  // namespace inspan
