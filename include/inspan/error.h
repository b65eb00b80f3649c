#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

#include "inspan/api.h"

namespace inspan {

/// Numbers and names are stable: programs may store and compare them.
enum class ErrorCode : std::uint8_t {
  invalid_argument = 1,
  not_found = 2,
  bad_input = 3,
  unsupported_format = 4,
  too_large = 5,
  unknown_device = 6,
  io_failure = 7,
  device_failure = 8,
  out_of_memory = 9,
  cancelled = 10,
  internal = 11,
  // Only a server gives these.
  unauthorized = 12,
  forbidden = 13,
  conflict = 14,
  busy = 15,
  deadline_exceeded = 16,
};

/// The enumerator's name, as it appears in JSON and Python.
INSPAN_API const char* name_of(ErrorCode code) noexcept;

/// Whether the request itself is wrong, so that repeating it cannot help.
INSPAN_API bool is_callers_fault(ErrorCode code) noexcept;

/// The one exception that inspan throws. `what()` names the file or argument and the cause.
class INSPAN_API Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}
  [[nodiscard]] ErrorCode code() const noexcept { return code_; }

 private:
  ErrorCode code_;
};

}  // namespace inspan
