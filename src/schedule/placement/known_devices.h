#pragma once

#include <ctime>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "core/files/disk_cache.h"

namespace inspan {

/// The toolchains of the devices that "auto" could choose when the drivers were last opened, by a
/// process of this machine that was shown the same devices as this one.
class KnownDevices {
 public:
  explicit KnownDevices(const DiskCache& cache) : cache_(cache) {}

  /// That there were none is believed for an hour only: a driver may have been installed since.
  std::optional<std::vector<std::string>> toolchains(std::time_t now);
  /// Devices that were there within a day are not forgotten for one process that missed them.
  void record(const std::vector<std::string>& toolchains, std::time_t now);

 private:
  void load_once();

  const DiskCache& cache_;
  std::mutex mutex_;
  bool is_loaded_ = false;
  std::optional<std::string> key_;  // Nothing for a process that can tell nothing of others.
  std::optional<std::vector<std::string>> toolchains_;
  std::time_t seen_at_ = 0;
};

}  // namespace inspan
