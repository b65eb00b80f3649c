#include "ops/detect/concealer.h"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "core/boxes.h"
#include "core/numbers.h"
#include "video/video_input.h"

namespace inspan {

namespace {

constexpr double kLeadSeconds = 0.5;
constexpr std::size_t kMaxHeldBytes = 1024 * kMebibyte;
constexpr std::size_t kSightingsForSpeed = 6;
/// In an object's own widths: how far it may seem to move between frames, and more for each second.
constexpr double kJitter = 0.7;
constexpr double kFastest = 4;

double middle_of(std::int32_t start, std::int32_t length) {
  return start + length / 2.0;
}

}  // namespace

Concealer::Concealer(const DetectParameters& parameters, Output output)
    : linger_(std::max(parameters.max_gap, kLeadSeconds)),
      mask_(parameters),
      output_(std::move(output)) {}

void Concealer::add(const DetectedFrame& frame, const Array& image) {
  scene_ += frame.cut ? 1 : 0;
  follow(frame);
  held_.push_back({frame.time, scene_, image});
  held_bytes_ += image.bytes().size();
  while (held_bytes_ > kMaxHeldBytes || frame.time - held_.front().time > linger_) {
    release();
    if (held_.empty()) return;
  }
}

void Concealer::finish() {
  while (!held_.empty()) release();
}

/// More boldly than the tracker, and across cuts, which may be flashes: a wrong link only blurs a
/// little more.
void Concealer::follow(const DetectedFrame& frame) {
  std::vector<std::tuple<double, std::size_t, std::size_t>> pairs;
  for (std::size_t trail = 0; trail < trails_.size(); ++trail) {
    const auto [time, scene, last] = trails_[trail].sightings.back();
    if (frame.time - time > linger_ + kTimeSlack) continue;
    for (std::size_t at = 0; at < frame.found.size(); ++at) {
      const Box& box = frame.found[at].box;
      const double widths =
          std::hypot(middle_of(box.x, box.width) - middle_of(last.x, last.width),
                     middle_of(box.y, box.height) - middle_of(last.y, last.height)) /
          std::max(box.width, last.width);
      const bool is_alike = 2 * std::min(box.width, last.width) > std::max(box.width, last.width);
      if (is_alike && widths <= kJitter + kFastest * (frame.time - time))
        pairs.emplace_back(widths, trail, at);
    }
  }
  std::ranges::sort(pairs);
  std::vector<bool> is_extended(trails_.size());
  std::vector<bool> is_taken(frame.found.size());
  for (const auto& [widths, trail, at] : pairs) {
    if (is_extended[trail] || is_taken[at]) continue;
    is_extended[trail] = is_taken[at] = true;
    trails_[trail].sightings.push_back({frame.time, scene_, frame.found[at].box});
  }
  for (std::size_t at = 0; at < is_taken.size(); ++at) {
    if (!is_taken[at]) trails_.push_back({{{frame.time, scene_, frame.found[at].box}}});
  }
}

std::optional<Box> Concealer::cover_for(const Trail& trail, const Held& frame) const {
  const double time = frame.time;
  const std::deque<Sighting>& seen = trail.sightings;
  const auto [first, end] = std::ranges::equal_range(seen, time, {}, &Sighting::time);
  if (first != end) return union_of(first->box, std::prev(end)->box);
  // It may have moved at any moment of the gap.
  if (first != seen.begin() && first != seen.end())
    return union_of(std::prev(first)->box, first->box);

  const bool is_before = first == seen.begin();
  const std::size_t reach = std::min(seen.size(), kSightingsForSpeed) - 1;
  const Sighting& nearest = is_before ? seen.front() : seen.back();
  const Sighting& other = is_before ? seen[reach] : seen[seen.size() - 1 - reach];
  if (nearest.scene != frame.scene ||
      std::abs(time - nearest.time) > (is_before ? kLeadSeconds : linger_) + kTimeSlack)
    return std::nullopt;
  // It may have stood still, or kept its speed.
  const double share =
      other.time != nearest.time ? (time - nearest.time) / (nearest.time - other.time) : 0;
  const auto moved = [&](std::int32_t Box::* start, std::int32_t Box::* length) {
    const double step = share * (middle_of(nearest.box.*start, nearest.box.*length) -
                                 middle_of(other.box.*start, other.box.*length));
    return nearest.box.*start +
           static_cast<std::int32_t>(
               std::clamp(step, -kFastest * nearest.box.width, kFastest * nearest.box.width));
  };
  return union_of(nearest.box, {moved(&Box::x, &Box::width), moved(&Box::y, &Box::height),
                                nearest.box.width, nearest.box.height});
}

void Concealer::release() {
  const Held frame = std::move(held_.front());
  held_.pop_front();
  held_bytes_ -= frame.image.bytes().size();
  std::erase_if(trails_, [&](const Trail& trail) {
    return frame.time - trail.sightings.back().time > linger_ + kTimeSlack;
  });
  std::vector<Box> covers;
  for (Trail& trail : trails_) {
    while (trail.sightings.size() > kSightingsForSpeed &&
           trail.sightings[kSightingsForSpeed].time < frame.time)
      trail.sightings.pop_front();
    if (const std::optional<Box> cover = cover_for(trail, frame)) covers.push_back(*cover);
  }
  output_(with_masks(frame.image, covers, mask_), frame.time);
}

}  // namespace inspan
