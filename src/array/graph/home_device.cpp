#include "array/graph/home_device.h"

#include <algorithm>
#include <mutex>
#include <vector>

#include "core/fail.h"
#include "core/system/fork_safe_mutex.h"

namespace inspan::lazy {
namespace {

struct Homes {
  ForkSafeMutex mutex;
  std::vector<std::string> devices = {"auto"};
};

Homes& homes() {
  static auto* const known = new Homes;  // Threads may use it during exit.
  return *known;
}

}  // namespace

std::uint8_t home_numbered(std::string_view device) {
  const std::scoped_lock lock(homes().mutex);
  std::vector<std::string>& devices = homes().devices;
  const auto place = std::ranges::find(devices, device) - devices.begin();
  if (place > UINT8_MAX) fail(ErrorCode::too_large, "arrays can be put on 255 different devices");
  if (place == std::ssize(devices)) devices.emplace_back(device);
  return static_cast<std::uint8_t>(place);
}

std::string home_named(std::uint8_t home) {
  const std::scoped_lock lock(homes().mutex);
  return homes().devices[home];
}

}  // namespace inspan::lazy
