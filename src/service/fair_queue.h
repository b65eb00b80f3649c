#pragma once

#include <array>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "service/ticket.h"
#include "service/time_used.h"

namespace inspan {

/// The next ticket is that of the client who has lately used the least time; among a client's own,
/// the one of the top priority, then a call before a job, then the oldest. When all workers are
/// taken by long work, a client below its share of them gets more. For one thread at a time.
class FairQueue {
 public:
  /// Work that has run for less will probably make way by ending.
  static constexpr double kBriefSeconds = 0.1;

  FairQueue(std::size_t workers, const TimeUsed& time, const MemoryBudget& memory)
      : workers_(workers), time_(time), memory_(memory) {}

  void push(std::shared_ptr<Ticket> ticket);
  [[nodiscard]] bool has_next(double now) { return next(now).has_value(); }
  /// Null if none may start. It counts as running until `finish`.
  std::shared_ptr<Ticket> pop(double now);
  void finish(const Ticket& ticket);
  std::vector<std::shared_ptr<Ticket>> remove_if(const std::function<bool(const Ticket&)>& is_over);

  /// No job starts any more.
  void hold_jobs() { holds_jobs_ = true; }
  /// Tells each waiting job its place among its client's.
  void tell_places(double now);

  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] std::size_t size_of(const std::string& client) const;
  [[nodiscard]] std::size_t running() const { return starts_.size(); }
  /// How many of those have only just begun.
  [[nodiscard]] std::size_t brief(double now) const;

 private:
  using Rank = std::tuple<int, bool, std::uint64_t>;
  using Waiting = std::map<Rank, std::shared_ptr<Ticket>>;

  /// Calls, then jobs.
  struct Client {
    [[nodiscard]] std::size_t all_running() const { return running[0] + running[1]; }
    [[nodiscard]] std::size_t all_waiting() const { return waiting[0].size() + waiting[1].size(); }

    std::array<Waiting, 2> waiting;
    std::array<std::size_t, 2> running{};
  };

  [[nodiscard]] bool has_worker_for(const Client& client, bool is_job, double now) const;
  [[nodiscard]] bool has_memory_for(const Client& client, const Ticket& ticket) const;
  std::optional<Waiting::iterator> next_of(Client& client, double now);
  std::optional<Waiting::iterator> next(double now);
  void forget_idle_clients();

  std::size_t workers_;
  const TimeUsed& time_;
  const MemoryBudget& memory_;
  std::map<std::string, Client> clients_;  // Those with any work.
  std::multiset<double> starts_;
  std::size_t running_jobs_ = 0;
  std::size_t size_ = 0;
  std::uint64_t pushed_ = 0;
  bool holds_jobs_ = false;
};

}  // namespace inspan
