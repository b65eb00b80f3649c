#include "service/memory_budget.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "core/fail.h"
#include "core/numbers.h"

namespace inspan {

MemoryBudget::Hold::Hold(MemoryBudget& budget, const std::string& client, Use use)
    : budget_(budget), use_(use) {
  const std::scoped_lock lock(budget_.mutex_);
  account_ = &budget_.accounts_[client];
  place_ = account_->holds.insert(account_->holds.begin(), this);
}

MemoryBudget::Hold::~Hold() {
  const std::scoped_lock lock(budget_.mutex_);
  set(0);
  account_->holds.erase(place_);
}

void MemoryBudget::Hold::set(std::size_t bytes) {
  const std::size_t change = bytes - bytes_.exchange(bytes);  // It may wrap round.
  budget_.used_ += change;
  if (is_revoked_) {
    budget_.revoked_ += change;
  } else if (use_ == Use::kept) {
    account_->kept += change;
    budget_.kept_ += change;
  } else {
    account_->revocable += change;
  }
}

void MemoryBudget::Hold::resize(std::size_t bytes) {
  const std::scoped_lock lock(budget_.mutex_);
  set(bytes);
}

void MemoryBudget::Hold::ask_for(std::size_t bytes) {
  const std::scoped_lock lock(budget_.mutex_);
  const std::size_t more = bytes - std::min(bytes, bytes_.load());
  if (use_ == Use::kept) {
    const std::size_t share = (budget_.all_ / 2 - (budget_.kept_ - account_->kept)) / 4 * 3;
    if (account_->kept + more > share) {
      fail(ErrorCode::too_large,
           "your share of the server's memory for kept arrays is {} MiB; delete some",
           share / kMebibyte);
    }
  } else if (is_revoked_ || (more > 0 && !budget_.is_within_share(account_, more))) {
    fail(ErrorCode::busy, "{} MiB more would pass your share of the server's memory",
         ceil_div(more, kMebibyte));
  }
  set(bytes);
}

/// Max-min fairness: it fits if it would with every larger holder cut down to this client's size.
bool MemoryBudget::is_within_share(const Account* account, std::size_t more) const {
  if (used_ + more <= lent_up_to_) return true;
  const std::size_t wanted = more + (account != nullptr ? account->revocable : 0);
  std::size_t needed = overhead_ + kept_ + wanted;
  for (const auto& [client, other] : accounts_)
    needed += &other == account ? 0 : std::min(other.revocable, wanted);
  return needed <= lent_up_to_;
}

bool MemoryBudget::would_grant(const std::string& client, std::size_t more) const {
  const std::scoped_lock lock(mutex_);
  const auto found = accounts_.find(client);
  return is_within_share(found != accounts_.end() ? &found->second : nullptr, more);
}

void MemoryBudget::set_overhead(std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  used_ += bytes - std::exchange(overhead_, bytes);
}

void MemoryBudget::reclaim() {
  const std::scoped_lock lock(mutex_);
  while (used_ - revoked_ > reclaimed_above_) {
    const auto largest = std::ranges::max_element(
        accounts_, {}, [](const auto& entry) { return entry.second.revocable; });
    if (largest == accounts_.end() || largest->second.revocable == 0) return;
    Account& account = largest->second;
    const auto size = [](const Hold* hold) -> std::size_t {
      return hold->is_revoked_ || hold->use_ == Use::kept ? 0 : hold->bytes_.load();
    };
    // The newest that is worth taking, and a transfer before a worker, whose work would be lost.
    const std::size_t worth = size(std::ranges::max(account.holds, {}, size)) / 16;
    Hold& taken = *std::ranges::max(account.holds, {}, [&](const Hold* hold) {
      return std::tuple(size(hold) > worth, hold->use_ == Use::transfer);
    });
    account.revocable -= taken.bytes_;
    revoked_ += taken.bytes_;
    taken.is_revoked_ = true;
  }
}

}  // namespace inspan
