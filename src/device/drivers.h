#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "device/device.h"

namespace inspan {

/// What opening a driver gave.
struct DriverDevices {
  std::vector<std::unique_ptr<Device>> devices;
  std::string problem;  ///< Why there are none, or why some were left out.
};

struct Driver {
  std::string name;  ///< Its devices' ids are "name:0", "name:1"...
  /// May throw Error, whose message then is the problem.
  std::function<DriverDevices()> open;
};

/// Opens `count` devices; one that throws is left out, with its cause among the problems.
DriverDevices open_each(std::string_view driver, std::size_t count,
                        const std::function<std::unique_ptr<Device>(std::size_t)>& open);

/// CUDA, then OpenCL: of two views of one card, the earlier is preferred. Opens nothing yet.
std::vector<Driver> system_drivers();

/// For a process that is about to exit, since a driver that is loaded while its own statics are
/// destroyed aborts. Waits up to 5 s for those being opened; later openers wait for ever.
void stop_opening_drivers();

/// All that decides which devices this process is shown, beside the machine itself. Nothing in a
/// child that was forked after a driver was opened, which is shown none.
std::optional<std::string> device_visibility();

/// Those in which NVIDIA's driver and run-time compiler may lie, besides the system's own.
std::vector<std::string> driver_folders();

}  // namespace inspan
