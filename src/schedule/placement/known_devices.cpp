#include "schedule/placement/known_devices.h"

#include <fmt/format.h>

#include <utility>
#include "core/system/cpu.h"
#include "core/text.h"
#include "device/drivers.h"

namespace inspan {

namespace {

constexpr std::time_t kSecondsToBelieveInNone = 3600;
constexpr std::time_t kSecondsToRememberSome = 24 * kSecondsToBelieveInNone;

}  // namespace

void KnownDevices::load_once() {
  if (std::exchange(is_loaded_, true)) return;
  const std::optional<std::string> visibility = device_visibility();
  if (!visibility) return;
  key_ = fmt::format("devices of {} with\n{}", host_name(), *visibility);
  const std::optional<std::string> text = cache_.load(*key_);
  if (!text) return;
  const auto lines = split(*text, '\n');
  seen_at_ = parse_number<std::time_t>(lines[0]).value_or(0);
  toolchains_.emplace(lines.begin() + 1, lines.end());
}

std::optional<std::vector<std::string>> KnownDevices::toolchains(std::time_t now) {
  const std::scoped_lock lock(mutex_);
  load_once();
  const bool is_old = now - seen_at_ > kSecondsToBelieveInNone;
  return is_old && toolchains_ && toolchains_->empty() ? std::nullopt : toolchains_;
}

void KnownDevices::record(const std::vector<std::string>& toolchains, std::time_t now) {
  const std::scoped_lock lock(mutex_);
  is_loaded_ = false;
  key_.reset();
  load_once();
  const bool had_some =
      toolchains_ && !toolchains_->empty() && now - seen_at_ < kSecondsToRememberSome;
  if (!key_ || (toolchains.empty() && had_some)) return;
  toolchains_ = toolchains;
  seen_at_ = now;
  std::string text = std::to_string(now);
  for (const std::string& toolchain : toolchains) text += "\n" + toolchain;
  cache_.store(*key_, text);
}

}  // namespace inspan
