#include "schedule/leases.h"

#include <utility>

namespace inspan {

namespace {

/// So a loop that never lets the device rest still obeys a count that has fallen.
constexpr double kSecondsBetweenRenewals = 0.02;

}  // namespace

Lease Leases::take(const Policy& policy, const TokenRequest& request) {
  const double now = steady_seconds();
  std::unique_lock lock(mutex_);
  const auto own = kept_.find(std::this_thread::get_id());
  if (own != kept_.end() && !own->second.token.has_lapsed()) {
    Lease& lease = own->second;
    if (lease.policy != policy || lease.rank != request.rank ||
        now - lease.granted_at > kSecondsBetweenRenewals) {
      if (!lease.token.renew(policy, request, std::exchange(lease.work, 0), lease.cores)) return {};
      lease.policy = policy;
      lease.rank = request.rank;
      lease.granted_at = now;
    }
    return std::move(kept_.extract(own).mapped());
  }
  if (own != kept_.end()) kept_.erase(own);
  lock.unlock();
  return {gate_.take(policy, request), policy, request.rank, now};
}

bool Leases::give_back(Lease lease) {
  if (!lease.token || timeline_.has_passed(lease.until)) {
    lease.token.release(lease.work, lease.cores);
    return false;
  }
  const std::scoped_lock lock(mutex_);
  kept_.emplace(std::this_thread::get_id(), std::move(lease));
  return true;
}

bool Leases::release_ended() {
  const std::scoped_lock lock(mutex_);
  for (auto& [thread, lease] : kept_) {
    if (timeline_.has_passed(lease.until)) lease.token.release(lease.work, lease.cores);
  }
  std::erase_if(kept_, [](const auto& entry) { return !entry.second.token; });
  return !kept_.empty();
}

}  // namespace inspan
