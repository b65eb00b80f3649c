#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <string>

namespace inspan {

/// A card's use by all programs.
struct DeviceLoad {
  double load = 0;  ///< The share of the last second or less in which a kernel ran.
  std::size_t used_bytes = 0;
};

/// Gives nothing where the driver does not tell. For one thread at a time.
using LoadMeter = std::function<std::optional<DeviceLoad>()>;

/// Through NVML, which is opened at the first reading.
LoadMeter load_meter_for(const std::string& pci_address);

}  // namespace inspan
