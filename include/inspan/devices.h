#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "inspan/api.h"

namespace inspan {

struct TokenHolder {
  std::int64_t process = 0;  ///< Its id, in its own container.
  std::string program;
  std::string task;    ///< Such as "detect/scan".
  double seconds = 0;  ///< For which it has held the token.
  std::size_t memory_bytes = 0;
  bool stopped = false;  ///< It then does not count.
};

struct DeviceInfo {
  std::string id;    ///< "cpu", "opencl:0", "cuda:1"...
  std::string kind;  ///< "cpu", "gpu" or "accelerator".
  std::string name;
  std::string driver;
  std::string pci_address;  ///< "0000:65:00", or empty if the driver does not tell.
  std::size_t memory_bytes = 0;
  int compute_units = 0;
  bool float64 = false;
  bool automatic = true;  ///< Whether devices="auto" may choose it.
  std::string note;       ///< Why it may not.

  // Empty for the CPU.
  std::string policy;                 ///< For a job that names none.
  std::optional<std::size_t> tokens;  ///< Nothing if there is no limit, or none has been found yet.
  std::vector<TokenHolder> holders;

  std::string uuid;  ///< Of the card, or of its slice. Empty where the PCI address is enough.
};

struct DriverInfo {
  std::string name;  ///< "cuda" or "opencl".
  std::size_t devices = 0;
  std::string problem;  ///< Why it gave no device, or left some out.
};

struct DeviceList {
  std::vector<DeviceInfo> devices;
  std::vector<DriverInfo> drivers;
};

/// Every device of this machine, the CPU first. Opens the drivers.
INSPAN_API DeviceList list_devices();

}  // namespace inspan
