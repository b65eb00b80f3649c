#pragma once

#include <string>
#include <vector>

#include "inspan/devices.h"
#include "inspan/error.h"
#include "ops/operation.h"
#include "ops/selftest.h"

// The JSON that the command line and the server give, each as one line without its newline.

namespace inspan {

/// The outputs that are present, then `warnings` and `run`. Images become PNG data URLs.
std::string result_json(const Operation& operation, const Values& outputs, const Result& result);
std::string record_json(const Output& described, const Values& record);
std::string operations_json();
std::string devices_json(const DeviceList& list);
std::string selftest_json(const std::vector<SelftestRow>& rows);
std::string error_json(const Error& error);

}  // namespace inspan
