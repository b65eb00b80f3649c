#pragma once

#include <ctime>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "core/files/disk_cache.h"

namespace inspan {

/// The last five measurements of something.
class RecentSamples {
 public:
  void add(double value);
  /// The lower median, which one slow sample (a cold start, a busy moment) does not move.
  [[nodiscard]] std::optional<double> typical() const;
  [[nodiscard]] const std::vector<double>& values() const { return values_; }

 private:
  static constexpr std::size_t kKept = 5;

  std::vector<double> values_;
};

/// The latest measurements under each name, kept between processes. Names hold no tab or newline.
class CostHistory {
 public:
  explicit CostHistory(const DiskCache& cache) : cache_(cache) {}

  std::optional<double> typical(const std::string& name);
  /// True while the name has few samples, so that this one is worth saving.
  bool record(const std::string& name, double value);

  /// The toolchains of the devices that "auto" could choose when the drivers were last opened.
  /// That there were none is believed for an hour only: a driver may have been installed since,
  /// or the cards hidden from that one process.
  std::optional<std::vector<std::string>> known_devices(std::time_t now);
  void set_known_devices(std::vector<std::string> toolchains, std::time_t now);

  /// Writes to disk if `urgent`, or if the last time was long ago.
  void save(bool urgent);

 private:
  void load_once();

  const DiskCache& cache_;
  std::mutex mutex_;
  bool loaded_ = false;
  double saved_at_ = 0;
  std::map<std::string, RecentSamples> samples_;
  std::optional<std::vector<std::string>> known_devices_;
  std::time_t devices_seen_at_ = 0;
};

}  // namespace inspan
