#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "inspan/api.h"

namespace inspan {

enum class Activity : std::uint8_t { compute, transfer, setup };

/// One stretch of one layer on one thread. Times are seconds since the run began.
struct ProfileSpan {
  std::string path;    ///< The layers from the outermost in, joined by '/'.
  std::string device;  ///< Empty for a layer that only hands work to devices.
  Activity activity = Activity::compute;
  int thread = 0;
  double begin = 0;
  double end = 0;
  std::size_t bytes = 0;  ///< Moved, for a transfer.
};

/// Wall-clock time: threads that work side by side count once.
struct ProfileRow {
  std::string name;
  std::string device;
  std::size_t calls = 0;
  double seconds = 0;
  double share = 0;  ///< Of the whole run, 0 to 1.
};

struct DeviceTime {
  std::string device;
  double compute_seconds = 0;
  double transfer_seconds = 0;
  double setup_seconds = 0;  ///< Opening drivers, compiling, checking, allocating.
  std::size_t transfer_bytes = 0;
};

/// Where a run's time went.
struct INSPAN_API Profile {
  double seconds = 0;
  std::vector<ProfileSpan> spans;

  /// Each path with the layers inside it included, parents before their children.
  [[nodiscard]] std::vector<ProfileRow> by_path() const;
  /// Each layer without the layers inside it, wherever it was called from; longest first.
  [[nodiscard]] std::vector<ProfileRow> by_layer() const;
  [[nodiscard]] std::vector<DeviceTime> by_device() const;
  /// The three tables, for a person.
  [[nodiscard]] std::string text() const;
  /// JSON in Chrome's trace event format, which Perfetto opens too.
  [[nodiscard]] std::string chrome_trace() const;
};

}  // namespace inspan
