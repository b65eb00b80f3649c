#pragma once

#include <string>
#include <vector>

#include "inspan/devices.h"
#include "inspan/error.h"
#include "io/json.h"
#include "schema/operation.h"
#include "schema/selftest.h"

// The JSON that the command line and the server give, each as one line without its newline.

namespace inspan {

/// JSON that stands in for some outputs, by their names.
using JsonOverrides = std::map<std::string, std::string, std::less<>>;

/// Throws too_large if an array of that shape would be refused as this output.
void require_fit_for_json(const Output& output, const Shape& shape);
/// The outputs that are present, then `warnings` and `run`. Images become PNG data URLs.
std::string result_json(const Operation& operation, const Values& outputs, const Result& result,
                        const JsonOverrides& overrides = {});
/// Null for all but numbers, flags and text.
Json scalar_json(const Value& value);
/// Nested lists. What is not finite is NaN, Infinity or -Infinity, as Triton and Python spell it;
/// strict JSON has no words for those.
std::string array_json(const Array& array);
/// With its quotes.
std::string data_url_json(std::string_view media_type, std::string_view bytes);
std::string operation_json(const Operation& operation);
std::string record_json(const Output& described, const Values& record);
/// Those that are built in, then `more`.
std::string operations_json(const std::vector<const Operation*>& more = {});
std::string devices_json(const DeviceList& list);
std::string selftest_json(const std::vector<SelftestRow>& rows);
std::string error_json(const Error& error);

}  // namespace inspan
