#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <map>
#include <span>
#include <string>

#include "device/drivers.h"
#include "support/fault.h"

namespace inspan {

/// What a driver was asked for.
struct DriverCounts {
  long launches = 0;
  long uploads = 0;
  long downloads = 0;
  long waits = 0;
  long allocations = 0;  ///< Pinned memory too.
  long compiles = 0;     ///< Or loads.
  std::size_t bytes_up = 0;
};

/// What to do to a real device. Calls are counted from 0.
struct Tampering {
  std::string driver = "opencl";
  std::atomic<long> calls{0};
  long failing_call = -1;
  Fault fault = Fault::loss;
  std::atomic<bool> has_crashed{false};  ///< Shows when an event is asked.
  std::size_t memory_bytes = std::size_t{1} << 30;
  std::size_t largest_group = 256;  ///< For sources that leave it open.
  std::map<const Program*, bool> has_fixed_group;
  bool has_float64 = true;
  bool is_automatic = false;
  bool has_own_memory = false;  ///< Even if it could use the host's.
  /// Replaced in each kernel's source, to stand for a compiler's fault.
  std::string miscompiled;
  std::string miscompiled_as;
  /// No command is seen to end until the thread that queued it waits, which it shows by asking over
  /// and over. So the waits are those of the slowest device. For one thread.
  bool counts_waits = false;
  DriverCounts counts;
  std::function<void(const KernelSource&)> on_compile;
  std::function<void(const Launch&)> on_launch;
  /// Is shown the bytes of each copy. Recording an event then waits for a download.
  std::function<void(std::span<const std::byte>, bool is_upload)> on_copy;
};

/// The first device of one of the system's drivers, as "tampered:0".
Driver tampered_driver(Tampering& tampering);

}  // namespace inspan
