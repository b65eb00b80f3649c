#pragma once

#include <array>
#include <atomic>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>

#include "core/files/disk_cache.h"

namespace inspan {

/// The last five measurements of something.
class RecentSamples {
 public:
  void add(double value);
  /// The lower median, which one slow sample (a cold start, a busy moment) does not move.
  [[nodiscard]] std::optional<double> typical() const;
  [[nodiscard]] std::span<const double> values() const { return std::span(values_).first(size_); }
  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  static constexpr std::size_t kKept = 5;

  std::array<double, kKept> values_{};
  std::size_t size_ = 0;
};

/// The latest measurements under each name, kept between processes. Names hold no tab or newline.
class CostHistory {
 public:
  explicit CostHistory(const DiskCache& cache) : cache_(cache) {}

  RecentSamples samples(const std::string& name);
  std::optional<double> typical(const std::string& name) { return samples(name).typical(); }
  void record(const std::string& name, double value);

  /// Writes to disk if a name's first samples are new, or if the last time was long ago.
  void save();

 private:
  void load_once();

  const DiskCache& cache_;
  std::mutex mutex_;
  bool loaded_ = false;
  std::atomic<double> saved_at_{0};
  std::atomic<bool> has_news_{false};
  std::unordered_map<std::string, RecentSamples> samples_;
};

}  // namespace inspan
