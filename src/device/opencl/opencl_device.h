#pragma once

#include <memory>

#include "device/drivers.h"

struct _cl_device_id;

namespace inspan::opencl {

struct Api;

DriverDevices open_devices();

std::unique_ptr<Device> make_device(Device::Description description, std::shared_ptr<const Api> api,
                                    _cl_device_id* device, std::string build_options);

}  // namespace inspan::opencl
