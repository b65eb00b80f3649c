#pragma once

#include <atomic>
#include <cstddef>
#include <string>

#include "device/drivers.h"
#include "inspan/error.h"

namespace inspan {

/// What to do to a real device. Calls are counted from 0.
struct Tampering {
  std::atomic<long> calls{0};
  long failing_call = -1;
  bool stays_broken = false;  ///< Every later call fails too.
  ErrorCode failure = ErrorCode::device_failure;
  std::size_t memory_bytes = std::size_t{1} << 30;
  std::size_t largest_group = 256;
  bool has_float64 = true;
  bool is_automatic = false;
  /// Replaced in each kernel's source, to stand for a compiler's fault.
  std::string miscompiled;
  std::string miscompiled_as;
};

/// The system's first OpenCL device, as "tampered:0".
Driver tampered_driver(Tampering& tampering);

}  // namespace inspan
