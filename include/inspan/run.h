#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "inspan/profile.h"

namespace inspan {

struct Progress {
  std::string_view stage;
  double fraction = 0;     ///< Of this stage, 0 to 1; 0 if its length is not known.
  std::size_t frames = 0;  ///< Of a video, that are done.
};

/// Where and how an operation runs. None of these changes its result.
struct RunOptions {
  /// "auto", or ids with commas: "cpu,opencl:0,cuda:1".
  std::string devices = "auto";
  /// Fixed shares in per cent, one for each named device. Empty: balanced at run time.
  std::vector<double> split{};
  /// How devices are shared with other work, such as "tokens:2"; see docs/sharing.md. Empty:
  /// INSPAN_POLICY, or else the configuration file's, or else "adaptive".
  std::string policy{};
  /// This stage's rank under the policy "priority"; 1 is the top. 0: the configuration file's,
  /// or 1.
  int priority = 0;
  /// CPU threads. 0: INSPAN_THREADS, or else every core that the process may use.
  int threads = 0;
  /// Fills RunReport::profile.
  bool profile = false;
  /// A stop request ends the run with ErrorCode::cancelled.
  std::stop_token stop{};
  /// Called on the calling thread, about 20 times a second. What it throws ends the run.
  std::function<void(const Progress&)> on_progress{};
};

struct DeviceShare {
  std::string id;
  double share = 0;  ///< Of the work that devices can take, 0 to 1.
};

struct RunReport {
  double seconds = 0;
  std::vector<DeviceShare> devices;
  std::optional<Profile> profile;
};

/// What every operation returns beside its own outputs.
struct Result {
  std::vector<std::string> warnings;
  RunReport run;
};

}  // namespace inspan
