// The part of NVML that is used. tests/device/nvml_double.cpp is built on NVIDIA's header.

#include <memory>

#include "core/system/shared_library.h"
#include "core/text.h"
#include "device/load_meter.h"
#include "inspan/error.h"

namespace inspan {
namespace {

struct Utilization {
  unsigned gpu;  // Per cent.
  unsigned memory;
};

struct Memory {
  unsigned long long total;
  unsigned long long free;
  unsigned long long used;
};

class Nvml {
 public:
  explicit Nvml(const std::string& pci_address) {
    try {
      const SharedLibrary library(
          {environment("INSPAN_NVML_LIBRARY").value_or("libnvidia-ml.so.1")});
      int (*start)() = nullptr;
      int (*find)(const char*, void**) = nullptr;
      library.bind(start, "nvmlInit_v2");
      library.bind(find, "nvmlDeviceGetHandleByPciBusId_v2");
      library.bind(utilization_, "nvmlDeviceGetUtilizationRates");
      library.bind(memory_, "nvmlDeviceGetMemoryInfo");
      if (start() != 0 || find((pci_address + ".0").c_str(), &card_) != 0) card_ = nullptr;
    } catch (const Error&) {
      card_ = nullptr;
    }
  }

  [[nodiscard]] std::optional<DeviceLoad> read() const {
    Utilization busy{};
    Memory memory{};
    if (card_ == nullptr || utilization_(card_, &busy) != 0 || memory_(card_, &memory) != 0) {
      return std::nullopt;
    }
    return DeviceLoad{busy.gpu / 100.0, memory.used};
  }

 private:
  void* card_ = nullptr;
  int (*utilization_)(void*, Utilization*) = nullptr;
  int (*memory_)(void*, Memory*) = nullptr;
};

}  // namespace

LoadMeter load_meter_for(const std::string& pci_address) {
  if (pci_address.empty()) return {};
  return [pci_address, nvml = std::shared_ptr<const Nvml>()]() mutable {
    if (nvml == nullptr) nvml = std::make_shared<const Nvml>(pci_address);
    return nvml->read();
  };
}

}  // namespace inspan
