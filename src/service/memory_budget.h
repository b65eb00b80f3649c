#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <mutex>
#include <string>

namespace inspan {

/// The one bound on the memory of the server and its workers. What is free is lent to whoever asks,
/// and taken back from the client who holds most. Any thread may call it.
class MemoryBudget {
  struct Account;

 public:
  enum class Use : std::uint8_t {
    transfer,  ///< A body or an answer.
    worker,
    kept,  ///< Never taken back, so all clients together get only half of the budget.
  };

  /// Some of a client's memory, until it is destroyed.
  class Hold {
   public:
    Hold(MemoryBudget& budget, const std::string& client, Use use);
    Hold(const Hold&) = delete;
    Hold& operator=(const Hold&) = delete;
    ~Hold();

    /// Throws busy if the client may not have so much now, and too_large if waiting will not help.
    void ask_for(std::size_t bytes);
    /// For memory that is in use already.
    void resize(std::size_t bytes);
    [[nodiscard]] std::size_t bytes() const { return bytes_; }
    /// Its owner must then free the memory.
    [[nodiscard]] bool is_revoked() const { return is_revoked_; }

   private:
    friend MemoryBudget;
    void set(std::size_t bytes);

    MemoryBudget& budget_;
    Account* account_;
    std::list<Hold*>::iterator place_;
    Use use_;
    std::atomic<std::size_t> bytes_{0};
    std::atomic<bool> is_revoked_{false};
  };

  /// The most that one piece of work can be given.
  static std::size_t largest_work(std::size_t budget) { return budget / 8 * 5; }

  // The last eighth is for what grows between two measurements. The one before it keeps a client
  // at the limit from losing work to each small request.
  explicit MemoryBudget(std::size_t bytes)
      : all_(bytes), lent_up_to_(bytes / 4 * 3), reclaimed_above_(bytes / 8 * 7) {}

  /// To a worker.
  [[nodiscard]] bool would_grant(const std::string& client, std::size_t more) const;
  /// What the one client at work could be granted.
  [[nodiscard]] std::size_t room_for_one() const;
  /// What belongs to no client. The spare part is freed when the budget is tight, so it keeps
  /// nobody out.
  void set_overhead(std::size_t needed, std::size_t spare);
  /// Revokes holds until the rest is within the bound.
  void reclaim();

  [[nodiscard]] std::size_t used() const { return used_; }
  /// Whether idle workers and blocks should go.
  [[nodiscard]] bool is_tight() const { return used_ > lent_up_to_; }
  [[nodiscard]] bool is_over() const { return used_ > reclaimed_above_; }
  [[nodiscard]] bool has_revoked() const { return revoked_ > 0; }

 private:
  struct Account {
    /// Transfers weigh more: they can be sent again, while a worker's work would be lost.
    static constexpr std::size_t kWeightOfTransfers = 4;

    std::size_t& bytes_of(Use use);
    [[nodiscard]] std::size_t weight() const { return workers + kWeightOfTransfers * transfers; }
    /// What would be left if it were cut down to that weight.
    [[nodiscard]] std::size_t bytes_within(std::size_t most) const;

    std::size_t transfers = 0;
    std::size_t workers = 0;
    std::size_t kept = 0;
    std::list<Hold*> holds;  // The newest first.
  };

  [[nodiscard]] bool is_within_share(const Account* account, Use use, std::size_t more) const;

  std::size_t all_;
  std::size_t lent_up_to_;
  std::size_t reclaimed_above_;
  mutable std::mutex mutex_;
  std::map<std::string, Account> accounts_;
  std::size_t overhead_ = 0;
  std::size_t spare_ = 0;
  std::size_t kept_ = 0;
  std::atomic<std::size_t> used_{0};
  std::atomic<std::size_t> revoked_{0};
};

}  // namespace inspan
