#pragma once

#include <atomic>
#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "device/drivers.h"
#include "support/fault.h"

namespace inspan {

/// How a simulated device behaves, and what it has seen. It runs WeighingTask's kernel only.
struct Simulation {
  std::string model = "simulated card";
  std::string pci_address;
  std::string uuid;
  std::size_t resident_threads = 1;  ///< An item is a thread.
  std::size_t stated_memory = std::size_t{1} << 30;
  std::size_t free_memory = std::size_t{1} << 30;
  double compile_seconds = 0;
  double launch_seconds = 0;
  double seconds_per_item = 0;
  double seconds_per_byte = 0;
  bool miscounts = false;
  bool refuses_binaries = false;
  int failing_call = -1;  ///< Counted from 0.
  Fault fault = Fault::loss;
  std::atomic<bool> is_stalled{false};   ///< No command ends meanwhile.
  std::atomic<bool> has_crashed{false};  ///< Shows when an event is asked.
  std::function<void()> on_launch;

  std::atomic<int> calls{0};
  std::atomic<int> times_opened{0};
  std::atomic<int> compiles{0};
  std::atomic<int> launches{0};
  std::atomic<int> polls{0};
  std::atomic<int> live_objects{0};
  std::atomic<std::size_t> bytes_held{0};
  std::atomic<std::size_t> max_bytes_held{0};
};

/// Its devices are "NAME:0", "NAME:1"... The simulations must outlive them.
Driver simulated_driver(const std::vector<Simulation*>& simulations,
                        const std::string& name = "sim");

}  // namespace inspan
