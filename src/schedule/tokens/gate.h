#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "core/numbers.h"
#include "device/load_meter.h"
#include "schedule/tokens/ledger.h"
#include "schedule/tokens/policy.h"

namespace inspan {

class Gate;

/// The right to use a device, for as long as it lives. An empty one is a refusal.
class Token {
 public:
  Token() = default;
  Token(Token&& other) noexcept { *this = std::move(other); }
  Token& operator=(Token&& other) noexcept;
  ~Token() { release(); }

  explicit operator bool() const { return held_.gate != nullptr; }
  /// The process was stopped for so long that another may have been let in instead.
  [[nodiscard]] bool has_lapsed() const;

  void release() noexcept { release(0, 0); }
  /// The same, and tells `adaptive` how it went, as in DeviceSample.
  void release(double work, double cores) noexcept;
  /// As if it were released and taken again, but it stays held when the answer is no.
  bool renew(const Policy& policy, const TokenRequest& request, double work, double cores);

 private:
  friend Gate;
  struct Held {
    Gate* gate = nullptr;
    std::size_t slot = 0;
    double since = 0;
    std::size_t holders = 0;  ///< When it was taken.
    unsigned lapses = 0;
    unsigned generation = 0;  ///< Of forks.
  };

  Held held_;
};

/// Hands out one device's tokens, and never waits for one. Any thread may call it.
class Gate {
 public:
  struct Setup {
    std::size_t memory_bytes = 0;
    /// Asked for on first need. Without it, or if that throws, tokens hold only in this process.
    std::function<std::unique_ptr<Ledger>()> open_ledger{};
    LoadMeter meter{};
    std::function<double()> clock = steady_seconds;
  };
  struct View {
    std::vector<Holder> holders;
    std::optional<std::size_t> adaptive_count;  ///< Nothing before its first use.
  };

  explicit Gate(Setup setup) : setup_(std::move(setup)) {}

  Token take(const Policy& policy, const TokenRequest& request);
  void note_refused_task(double work);
  /// Device memory that this process holds has grown or shrunk.
  void note_memory(std::ptrdiff_t change) noexcept;

  View view();
  std::size_t holder_count();
  /// Why its tokens do not reach other processes, if they should and do not.
  std::optional<std::string> problem();

 private:
  friend Token;

  /// Runs `step` on the ledger under the lock; again on one in memory, if the shared one fails.
  template <class Step>
  auto with_ledger(const Step& step);
  Occupancy look(const Policy& policy, const DeviceStatistics& statistics, double now,
                 std::size_t own_slot);
  void tally(DeviceStatistics& statistics, const Token::Held& held, std::size_t holders,
             double work, double cores);
  void release(const Token::Held& held, double work, double cores);
  bool renew(Token::Held& held, const Policy& policy, const TokenRequest& request, double work,
             double cores);
  unsigned lapses();

  Setup setup_;
  std::mutex mutex_;
  std::unique_ptr<Ledger> ledger_;
  std::optional<std::string> problem_;
  std::ptrdiff_t resident_bytes_ = 0;
  std::optional<DeviceLoad> metered_;
  double metered_at_ = -1e9;
};

}  // namespace inspan
