#pragma once

#include <map>
#include <mutex>
#include <thread>

#include "schedule/queues/timeline.h"
#include "schedule/tokens/gate.h"

namespace inspan {

/// A token, and the work that has been done under it.
struct Lease {
  Token token{};
  Policy policy{};
  int rank = 0;
  double granted_at = 0;
  /// As in DeviceSample. Work is minus infinity if some of it is no measure.
  double work = 0;
  double cores = 0;
  Fence until{};
};

/// Keeps a device's tokens until the commands that were queued under them have ended. Meanwhile the
/// same thread's next plan goes on under its token, rather than be refused because of it.
class Leases {
 public:
  Leases(Gate& gate, const Timeline& timeline) : gate_(gate), timeline_(timeline) {}

  /// Its token is empty if it was refused.
  Lease take(const Policy& policy, const TokenRequest& request);
  /// True if it is kept for now.
  bool give_back(Lease lease);
  /// Releases those whose commands have ended. True if any is left.
  bool release_ended();

 private:
  Gate& gate_;
  const Timeline& timeline_;
  std::mutex mutex_;
  std::multimap<std::thread::id, Lease> kept_;
};

}  // namespace inspan
