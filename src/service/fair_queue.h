#pragma once

#include <atomic>
#include <cmath>
#include <functional>
#include <map>
#include <memory>
#include <string>
#include <tuple>
#include <vector>

#include "service/worker_request.h"

namespace inspan {

/// A request on its way through the server.
struct Ticket {
  static constexpr int kUsualPriority = 5;

  std::string client;
  std::string id;  ///< The request's or the job's, for the log.
  WorkerRequest work{};
  bool is_job = false;
  int priority = kUsualPriority;  ///< 1 is the top.
  double deadline = INFINITY;     ///< On the steady clock.
  std::function<bool()> is_cancelled = [] { return false; };

  // These are called on the dispatcher's threads. The first is called before each attempt.
  std::function<void(Ticket&)> on_start{};
  std::function<void(std::string_view stage, double fraction)> on_progress{};
  std::function<void(std::string_view output, std::string_view json)> on_record{};
  std::function<void(WorkerResponse)> on_end{};
};

/// The next ticket is that of the client who has lately used the least time; among a client's own,
/// the one of the top priority, then a call before a job, then the oldest. For one thread at a
/// time.
class FairQueue {
 public:
  /// Time that was used counts half after this long.
  static constexpr double kHalfLifeSeconds = 60;

  void push(std::shared_ptr<Ticket> ticket);
  /// Null if there is none. It counts as running until `finish`.
  std::shared_ptr<Ticket> pop(bool may_be_job, double now);
  void charge(const std::string& client, double seconds, double now);
  void finish(const std::string& client);
  std::vector<std::shared_ptr<Ticket>> remove_if(const std::function<bool(const Ticket&)>& is_over);

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t size_of(const std::string& client) const;

 private:
  using Rank = std::tuple<int, bool, std::uint64_t>;
  using Waiting = std::map<Rank, std::shared_ptr<Ticket>>;

  struct Client {
    [[nodiscard]] double used_at(double now) const {
      return used * std::exp2((since - now) / kHalfLifeSeconds);
    }

    Waiting waiting;
    std::size_t running = 0;
    double used = 0;
    double since = 0;
  };

  std::map<std::string, Client> clients_;
  std::size_t size_ = 0;
  std::uint64_t pushed_ = 0;
};

}  // namespace inspan
