#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <string>

#include "service/settings.h"

namespace inspan {

/// What each client has on the state's disk, and what it is writing there. Any thread may call it.
class DiskBudget {
 public:
  /// Bytes that are being written, until it is destroyed.
  class Claim {
   public:
    /// Only a job's count towards the client's own limit.
    Claim(DiskBudget& budget, std::string client, bool is_for_job = true)
        : budget_(budget), client_(std::move(client)), is_for_job_(is_for_job) {}
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim() { release(); }

    /// Throws too_large beyond the client's limit, and io_failure beyond its share of the disk.
    void resize(std::size_t bytes);
    void release() noexcept;

   private:
    DiskBudget& budget_;
    std::string client_;
    bool is_for_job_;
    std::size_t bytes_ = 0;
  };

  explicit DiskBudget(const ServiceSettings& settings) : settings_(settings) {}

  void add_stored(const std::string& client, std::int64_t bytes);
  /// For all clients at once.
  void set_stored(const std::map<std::string, std::int64_t>& bytes);

 private:
  struct Account {
    std::size_t stored = 0;
    std::size_t claimed = 0;
    std::size_t claimed_for_calls = 0;  // Of that.
  };

  [[nodiscard]] std::size_t free_bytes() const;

  const ServiceSettings& settings_;
  std::mutex mutex_;
  std::map<std::string, Account> accounts_;
};

}  // namespace inspan
