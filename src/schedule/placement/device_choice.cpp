#include "schedule/placement/device_choice.h"

#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "core/text.h"
#include "schedule/engine.h"

namespace inspan {
namespace {

void check_split(const std::vector<double>& shares, std::size_t devices) {
  if (devices == 0) {
    fail(ErrorCode::invalid_argument, "split needs named devices, such as 'cpu,opencl:0'");
  }
  if (shares.size() != devices) {
    fail(ErrorCode::invalid_argument, "split needs one share for each device: {} named, {} given",
         devices, shares.size());
  }
  double total = 0;
  for (const double share : shares) {
    if (std::isnan(share) || share < 0 || share > 100) {
      fail(ErrorCode::invalid_argument, "each share of split must be from 0 to 100, not {}", share);
    }
    total += share;
  }
  // Leaves room for 33,33,33.
  if (std::abs(total - 100) > std::max(1.0, static_cast<double>(devices) / 2)) {
    fail(ErrorCode::invalid_argument,
         "the shares of split are per cent and must sum to 100, not {:g}", total);
  }
}

void check_sharing_options(const RunOptions& options) {
  if (!options.policy.empty()) Policy::parse(options.policy);
  if (options.priority < 0) {
    fail(ErrorCode::invalid_argument, "priority must be 1 or more, not {}", options.priority);
  }
}

}  // namespace

DeviceChoice choose_devices(const Job& job) {
  Engine::of(job).sharing().config();
  check_sharing_options(job.options());
  DeviceChoice choice{.named = {}, .split = job.options().split};
  const std::string ids = lower_case(trim(job.options().devices));
  if (ids != "auto") {
    for (const std::string_view id : split(ids, ',')) {
      if (id == "auto") fail(ErrorCode::invalid_argument, "devices: 'auto' cannot be in a list");
      DeviceSlot* slot = id == "cpu" ? nullptr : &Engine::of(job).find(id);
      if (std::ranges::find(choice.named, slot) != choice.named.end()) {
        fail(ErrorCode::invalid_argument, "devices names {} twice", quote(id));
      }
      choice.named.push_back(slot);
    }
  }
  if (!choice.split.empty()) check_split(choice.split, choice.named.size());
  return choice;
}

DeviceChoice permitted_devices(const Job& job) {
  DeviceChoice choice = choose_devices(job);
  Engine& engine = Engine::of(job);
  const SharingConfig& config = engine.sharing().config();
  if (config.is_everywhere(Policy::Kind::cpu_only, job.options())) return {{nullptr}, {}, true};
  if (!choice.named.empty() || !config.is_everywhere(Policy::Kind::gpu_always, job.options())) {
    return choice;
  }
  const std::vector<DeviceSlot*> devices = engine.automatic_devices();
  return {devices.empty() ? std::vector<DeviceSlot*>{nullptr} : devices, {}, true, devices.empty()};
}

bool may_use_device(const DeviceChoice& choice, const Job& job) {
  if (choice.named.empty()) return Engine::of(job).has_automatic_device();
  return choice.named.size() > 1 || choice.named[0] != nullptr;
}

std::vector<double> parse_split(std::string_view text) {
  std::vector<double> shares;
  for (std::string_view part : split(text, ',')) {
    if (part.ends_with('%')) part.remove_suffix(1);
    const auto share = parse_number<double>(part);
    if (!share) {
      fail(ErrorCode::invalid_argument, "split must be numbers with commas, such as 30,70, not {}",
           quote(text));
    }
    shares.push_back(*share);
  }
  return shares;
}

int parse_priority(std::string_view text) {
  const int rank = parse_number<int>(text).value_or(0);
  if (rank >= 1) return rank;
  fail(ErrorCode::invalid_argument, "priority must be a whole number from 1, not {}", quote(text));
}

const std::string& id_of(const DeviceSlot* slot) {
  static const std::string cpu = "cpu";
  return slot == nullptr ? cpu : slot->id();
}

}  // namespace inspan
