#pragma once

#include <array>
#include <map>
#include <mutex>
#include <string>
#include <string_view>

namespace inspan {

/// Counts since the start, for Prometheus. Labels come from small fixed sets, never from a client.
/// Any thread may call it.
class Metrics {
 public:
  void count_request(std::string_view route, unsigned status);
  void count_call(std::string_view operation, std::string_view response, double seconds);
  void count_job(std::string_view state);
  void count_lost_worker(std::string_view cause);

  struct Totals {
    double calls = 0;
    double busy_seconds = 0;
    double lost_workers = 0;
  };
  [[nodiscard]] Totals totals() const;
  /// In Prometheus's text format.
  [[nodiscard]] std::string text() const;

  /// Values by their labels, such as `route="/"`.
  using Samples = std::map<std::string, double, std::less<>>;
  static std::string family(std::string_view name, std::string_view type, std::string_view help,
                            const Samples& samples);

 private:
  static constexpr std::array<double, 8> kBounds = {0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 15, 120};

  struct Histogram {
    std::array<double, kBounds.size()> at_most{};
    double count = 0;
    double sum = 0;
  };

  mutable std::mutex mutex_;
  Samples requests_;
  Samples calls_;
  Samples jobs_;
  Samples lost_workers_;
  std::map<std::string, Histogram, std::less<>> durations_;
  Totals totals_;
};

}  // namespace inspan
