// A stand-in for libnvidia-ml.so.1, built on NVIDIA's header. It reports the per cent of load and
// the bytes in use that NVML_DOUBLE_READING gives.

#include <fnmatch.h>
#include <nvml.h>

#include <cstdlib>
#include <sstream>

namespace {

bool has_started = false;
int card = 0;

std::istringstream reading() {
  const char* text = std::getenv("NVML_DOUBLE_READING");
  return std::istringstream(text != nullptr ? text : "0 0");
}

bool is_card(nvmlDevice_t device) {
  return static_cast<void*>(device) == &card;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
nvmlReturn_t nvmlInit_v2() {
  has_started = true;
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetHandleByPciBusId_v2(const char* address, nvmlDevice_t* device) {
  if (!has_started) return NVML_ERROR_UNINITIALIZED;
  if (fnmatch("????:??:??.0", address, 0) != 0) return NVML_ERROR_INVALID_ARGUMENT;
  *device = reinterpret_cast<nvmlDevice_t>(&card);
  return NVML_SUCCESS;
}

nvmlReturn_t nvmlDeviceGetUtilizationRates(nvmlDevice_t device, nvmlUtilization_t* rates) {
  *rates = {};
  reading() >> rates->gpu;
  return is_card(device) ? NVML_SUCCESS : NVML_ERROR_INVALID_ARGUMENT;
}

nvmlReturn_t nvmlDeviceGetMemoryInfo(nvmlDevice_t device, nvmlMemory_t* memory) {
  *memory = {};
  unsigned load = 0;
  reading() >> load >> memory->used;
  return is_card(device) ? NVML_SUCCESS : NVML_ERROR_INVALID_ARGUMENT;
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
