// Sums a profile's spans by path, by layer and by device.

#include <algorithm>
#include <map>
#include <utility>

#include "inspan/profile.h"

namespace inspan {
namespace {

using Spans = std::vector<const ProfileSpan*>;
using NameAndDevice = std::pair<std::string, std::string>;

/// The time during which at least one of the spans ran.
double covered_seconds(Spans spans) {
  std::ranges::sort(spans, {}, &ProfileSpan::begin);
  double total = 0;
  double reached = 0;
  for (const ProfileSpan* span : spans) {
    total += std::max(0.0, span->end - std::max(span->begin, reached));
    reached = std::max(reached, span->end);
  }
  return total;
}

bool is_inside(const std::string& path, const std::string& outer) {
  return path.size() > outer.size() && path.starts_with(outer) && path[outer.size()] == '/';
}

std::map<NameAndDevice, Spans> group_by_path(const Profile& profile) {
  std::map<NameAndDevice, Spans> groups;
  for (const ProfileSpan& span : profile.spans) groups[{span.path, span.device}].push_back(&span);
  return groups;
}

/// The group's time, less what the layers inside it took.
double own_seconds(const Profile& profile, const NameAndDevice& key, const Spans& group) {
  const auto& [path, device] = key;
  Spans inner;
  for (const ProfileSpan& span : profile.spans) {
    if (is_inside(span.path, path) && (device.empty() || span.device == device)) {
      inner.push_back(&span);
    }
  }
  return std::max(0.0, covered_seconds(group) - covered_seconds(inner));
}

double share_of(const Profile& profile, double seconds) {
  return profile.seconds > 0 ? seconds / profile.seconds : 0;
}

}  // namespace

std::vector<ProfileRow> Profile::by_path() const {
  // A row sorts by when each of its ancestors first began: a tree, in order of time.
  std::map<NameAndDevice, double> first_begin;
  for (const ProfileSpan& span : spans) {
    first_begin.try_emplace({span.path, span.device}, span.begin);
  }

  std::multimap<std::vector<double>, ProfileRow> ordered;
  for (const auto& [key, group] : group_by_path(*this)) {
    const auto& [path, device] = key;
    std::vector<double> lineage;
    for (std::size_t end = 0; end != std::string::npos;) {
      end = path.find('/', end + 1);
      const std::string ancestor = path.substr(0, end);
      auto found = first_begin.find({ancestor, device});
      if (found == first_begin.end()) found = first_begin.lower_bound({ancestor, ""});
      lineage.push_back(found == first_begin.end() ? 0 : found->second);
    }
    const double total = covered_seconds(group);
    ordered.emplace(lineage, ProfileRow{path, device, group.size(), total, share_of(*this, total)});
  }
  std::vector<ProfileRow> rows;
  rows.reserve(ordered.size());
  for (auto& [lineage, row] : ordered) rows.push_back(std::move(row));
  return rows;
}

std::vector<ProfileRow> Profile::by_layer() const {
  std::map<NameAndDevice, ProfileRow> layers;
  for (const auto& [key, group] : group_by_path(*this)) {
    const std::string name = key.first.substr(key.first.rfind('/') + 1);
    ProfileRow& row = layers[{name, key.second}];
    row.name = name;
    row.device = key.second;
    row.calls += group.size();
    row.seconds += own_seconds(*this, key, group);
    row.share = share_of(*this, row.seconds);
  }
  std::vector<ProfileRow> rows;
  rows.reserve(layers.size());
  for (auto& [key, row] : layers) rows.push_back(std::move(row));
  std::ranges::stable_sort(rows, std::greater(), &ProfileRow::seconds);
  return rows;
}

std::vector<DeviceTime> Profile::by_device() const {
  std::map<std::string, DeviceTime> devices;
  for (const auto& [key, group] : group_by_path(*this)) {
    if (key.second.empty()) continue;
    DeviceTime& time = devices[key.second];
    time.device = key.second;
    const double own = own_seconds(*this, key, group);
    switch (group.front()->activity) {
      case Activity::compute:
        time.compute_seconds += own;
        break;
      case Activity::transfer:
        time.transfer_seconds += own;
        break;
      case Activity::setup:
        time.setup_seconds += own;
        break;
    }
    for (const ProfileSpan* span : group) time.transfer_bytes += span->bytes;
  }
  std::vector<DeviceTime> rows;
  rows.reserve(devices.size());
  for (auto& [id, time] : devices) rows.push_back(std::move(time));
  return rows;
}

}  // namespace inspan
