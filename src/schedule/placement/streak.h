#pragma once

#include <atomic>
#include <cstddef>

namespace inspan {

/// The plans that follow from one another's arrays, as a loop's steps do, and what a device would
/// gain on them. Times are seconds. The Router's lock guards what is not atomic.
struct Streak {
  std::size_t plans = 0;
  double gain = 0;    ///< Of all its plans, had their arrays been on the device.
  double credit = 0;  ///< Of late. It moves when that pays for the move, and back when it is spent.
  double price = 0;   ///< Of moving its arrays there and back.
  /// Of its results, by the host. Each such read costs a download while it is on a device.
  std::atomic<std::size_t> bytes_read{0};
  std::size_t bytes_charged = 0;
};

}  // namespace inspan
