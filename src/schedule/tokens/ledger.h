#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "schedule/tokens/adaptive_count.h"

namespace inspan {

struct Holder {
  std::size_t slot = 0;
  std::int64_t process = 0;
  std::size_t bytes = 0;
  double since = 0;
  bool is_stopped = false;
  std::array<char, 16> program{};  ///< Each ends at a NUL, if it has one.
  std::array<char, 48> task{};
};

/// What the users of a device have learnt of it. It is advice: an update may be lost.
struct DeviceStatistics {
  double load = 0;
  double load_at = 0;
  AdaptiveCount adaptive{};
};

/// Records who holds a device. It applies no policy. For one thread at a time.
class Ledger {
 public:
  Ledger() = default;
  Ledger(const Ledger&) = delete;
  Ledger& operator=(const Ledger&) = delete;
  virtual ~Ledger() = default;

  /// Starts a series of the calls below, and gives the tally as it is now.
  virtual DeviceStatistics& begin() = 0;
  virtual void store_tally() {}

  /// It may still list some that were killed. It lasts until the next call.
  virtual const std::vector<Holder>& holders(double now) = 0;
  /// Removes those. True if there were any.
  virtual bool forget_the_dead() { return false; }
  /// Gives the holder a slot. Of two that claim at once, at least one then sees the other.
  virtual std::size_t claim(const Holder& holder) = 0;
  virtual void release(std::size_t slot) = 0;

  /// Device memory that a process keeps between tasks.
  virtual void set_resident_bytes(std::size_t /*bytes*/) {}
  virtual std::size_t others_resident_bytes(double /*now*/) { return 0; }
  /// Rises when this process was stopped for so long that others ceased to count its tokens.
  virtual unsigned lapses() { return 0; }
};

/// For a device that no other process uses.
class MemoryLedger final : public Ledger {
 public:
  DeviceStatistics& begin() override { return statistics_; }
  const std::vector<Holder>& holders(double /*now*/) override { return holders_; }
  std::size_t claim(const Holder& holder) override {
    return holders_.emplace_back(holder).slot = claims_++;
  }
  void release(std::size_t slot) override {
    std::erase_if(holders_, [&](const Holder& holder) { return holder.slot == slot; });
  }

 private:
  DeviceStatistics statistics_;
  std::vector<Holder> holders_;
  std::size_t claims_ = 0;
};

}  // namespace inspan
