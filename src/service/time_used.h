#pragma once

#include <cmath>
#include <map>
#include <mutex>
#include <string>

namespace inspan {

/// The seconds of a core that each client has used lately. Any thread may call it.
class TimeUsed {
 public:
  /// It is also about the longest that a newcomer can have the machine to itself.
  static constexpr double kHalfLifeSeconds = 10;

  void charge(const std::string& client, double seconds, double now) {
    const std::scoped_lock lock(mutex_);
    Use& use = clients_[client];
    use = {use.at(now) + seconds, now, use.total + seconds};
  }

  [[nodiscard]] double of(const std::string& client, double now) const {
    const std::scoped_lock lock(mutex_);
    const auto found = clients_.find(client);
    return found == clients_.end() ? 0 : found->second.at(now);
  }

  /// Since the start, with nothing forgotten.
  [[nodiscard]] double total_of(const std::string& client) const {
    const std::scoped_lock lock(mutex_);
    const auto found = clients_.find(client);
    return found == clients_.end() ? 0 : found->second.total;
  }

 private:
  struct Use {
    [[nodiscard]] double at(double now) const {
      return seconds * std::exp2((since - now) / kHalfLifeSeconds);
    }

    double seconds = 0;
    double since = 0;
    double total = 0;
  };

  mutable std::mutex mutex_;
  std::map<std::string, Use> clients_;
};

}  // namespace inspan
