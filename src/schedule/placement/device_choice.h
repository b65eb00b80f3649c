#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/job.h"

namespace inspan {

class DeviceSlot;

/// A job's `devices` and `split`, checked.
struct DeviceChoice {
  std::vector<DeviceSlot*> named;  ///< Null stands for the CPU. Empty for "auto".
  std::vector<double> split;       ///< Empty, or one share for each.
  bool is_by_policy = false;
  bool lacks_device = false;  ///< The policy asks for one, and there is none.
};

/// Throws if a device is missing, the shares do not fit, or the policy or configuration is wrong.
/// Opens the drivers that are named.
DeviceChoice choose_devices(const Job& job);

/// The same, as the policies cpu-only and gpu-always change it.
DeviceChoice permitted_devices(const Job& job);

/// Whether a device is named, or "auto" has one open.
bool may_use_device(const DeviceChoice& choice, const Job& job);

/// Reads "30,70".
std::vector<double> parse_split(std::string_view text);

int parse_priority(std::string_view text);

/// "cpu" for null.
const std::string& id_of(const DeviceSlot* slot);

}  // namespace inspan
