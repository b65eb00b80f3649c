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
};

/// Throws if a device is missing or the shares do not fit. Opens the drivers that are named.
DeviceChoice choose_devices(const Job& job);

/// Reads "30,70".
std::vector<double> parse_split(std::string_view text);

/// "cpu" for null.
const std::string& id_of(const DeviceSlot* slot);

}  // namespace inspan
