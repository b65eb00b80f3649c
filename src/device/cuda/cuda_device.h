#pragma once

#include "device/drivers.h"

namespace inspan::cuda {

DriverDevices open_devices();

}  // namespace inspan::cuda
