#include "schedule/placement/cost_history.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/numbers.h"
#include "core/system/cpu.h"
#include "core/text.h"

namespace inspan {
namespace {

constexpr std::size_t kFewSamples = 2;
constexpr double kSecondsBetweenSaves = 30;
constexpr std::time_t kSecondsToBelieveInNone = 3600;
constexpr std::string_view kDevicesLine = "devices";

/// A cluster's nodes often share a home folder, but not their hardware.
std::string cache_key() {
  return "cost history 1 of " + host_name();
}

}  // namespace

void RecentSamples::add(double value) {
  if (values_.size() == kKept) values_.erase(values_.begin());
  values_.push_back(value);
}

std::optional<double> RecentSamples::typical() const {
  if (values_.empty()) return std::nullopt;
  std::array<double, kKept> sorted{};
  std::ranges::partial_sort_copy(values_, sorted);
  return sorted[(values_.size() - 1) / 2];
}

void CostHistory::load_once() {
  if (loaded_) return;
  loaded_ = true;
  const std::string text = cache_.load(cache_key()).value_or("");
  for (const std::string_view line : split(text, '\n')) {
    const auto fields = split(line, '\t');
    if (fields[0] == kDevicesLine && fields.size() >= 2) {
      devices_seen_at_ = parse_number<std::time_t>(fields[1]).value_or(0);
      known_devices_.emplace(fields.begin() + 2, fields.end());
      continue;
    }
    for (std::size_t at = 1; at < fields.size(); ++at) {
      if (const auto value = parse_number<double>(fields[at])) {
        samples_[std::string(fields[0])].add(*value);
      }
    }
  }
}

std::optional<double> CostHistory::typical(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  load_once();
  const auto found = samples_.find(name);
  if (found == samples_.end()) return std::nullopt;
  return found->second.typical();
}

bool CostHistory::record(const std::string& name, double value) {
  const std::scoped_lock lock(mutex_);
  load_once();
  RecentSamples& samples = samples_[name];
  samples.add(value);
  return samples.values().size() <= kFewSamples;
}

std::optional<std::vector<std::string>> CostHistory::known_devices(std::time_t now) {
  const std::scoped_lock lock(mutex_);
  load_once();
  const bool is_old = now - devices_seen_at_ > kSecondsToBelieveInNone;
  if (is_old && known_devices_ && known_devices_->empty()) return std::nullopt;
  return known_devices_;
}

void CostHistory::set_known_devices(std::vector<std::string> toolchains, std::time_t now) {
  const std::scoped_lock lock(mutex_);
  load_once();
  known_devices_ = std::move(toolchains);
  devices_seen_at_ = now;
}

void CostHistory::save(bool urgent) {
  std::unique_lock lock(mutex_);
  load_once();
  const double now = steady_seconds();
  if (!urgent && saved_at_ > 0 && now - saved_at_ < kSecondsBetweenSaves) return;
  saved_at_ = now;
  std::string text;
  if (known_devices_) {
    text +=
        fmt::format("{}\t{}\t{}\n", kDevicesLine, devices_seen_at_, join(*known_devices_, "\t"));
  }
  for (const auto& [name, samples] : samples_) {
    text += fmt::format("{}\t{:.4g}\n", name, fmt::join(samples.values(), "\t"));
  }
  lock.unlock();
  cache_.store(cache_key(), text);
}

}  // namespace inspan
