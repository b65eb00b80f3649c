#include "service/memory_budget.h"

#include <algorithm>
#include <tuple>
#include <utility>

#include "core/fail.h"
#include "core/numbers.h"

namespace inspan {

std::size_t& MemoryBudget::Account::bytes_of(Use use) {
  return use == Use::kept ? kept : (use == Use::worker ? workers : transfers);
}

std::size_t MemoryBudget::Account::bytes_within(std::size_t most) const {
  const std::size_t working = std::min(workers, most);
  return working + std::min(transfers, (most - working) / kWeightOfTransfers);
}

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
  } else {
    account_->bytes_of(use_) += change;
  }
  if (use_ == Use::kept) budget_.kept_ += change;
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
  } else if (bytes > budget_.lent_up_to_) {
    fail(ErrorCode::too_large,
         "the request would take {} MiB of the server's memory, which lends {}; send arrays in "
         "binary, unpacked and with their length",
         ceil_div(bytes, kMebibyte), budget_.lent_up_to_ / kMebibyte);
  } else if (is_revoked_ || (more > 0 && !budget_.is_within_share(account_, use_, more))) {
    fail(ErrorCode::busy, "{} MiB more would pass your share of the server's memory",
         ceil_div(more, kMebibyte));
  }
  set(bytes);
}

/// Max-min fairness: it fits if it would with every heavier holder cut down to this client's
/// weight.
bool MemoryBudget::is_within_share(const Account* account, Use use, std::size_t more) const {
  if (used_ + more <= lent_up_to_) return true;
  Account wanted;
  if (account != nullptr)
    std::tie(wanted.transfers, wanted.workers) = std::tie(account->transfers, account->workers);
  wanted.bytes_of(use) += more;
  std::size_t needed = overhead_ + kept_ + wanted.transfers + wanted.workers;
  for (const auto& [client, other] : accounts_)
    needed += &other == account ? 0 : other.bytes_within(wanted.weight());
  return needed <= lent_up_to_;
}

bool MemoryBudget::would_grant(const std::string& client, std::size_t more) const {
  const std::scoped_lock lock(mutex_);
  const auto found = accounts_.find(client);
  return is_within_share(found != accounts_.end() ? &found->second : nullptr, Use::worker, more);
}

std::size_t MemoryBudget::room_for_one() const {
  const std::scoped_lock lock(mutex_);
  return lent_up_to_ - std::min(lent_up_to_, overhead_ + kept_);
}

void MemoryBudget::set_overhead(std::size_t needed, std::size_t spare) {
  const std::scoped_lock lock(mutex_);
  used_ += needed + spare - std::exchange(overhead_, needed) - std::exchange(spare_, spare);
}

void MemoryBudget::reclaim() {
  const std::scoped_lock lock(mutex_);
  while (used_ - revoked_ > reclaimed_above_) {
    const auto largest = std::ranges::max_element(
        accounts_, {}, [](const auto& entry) { return entry.second.weight(); });
    if (largest == accounts_.end() || largest->second.weight() == 0) return;
    Account& account = largest->second;
    const auto size = [](const Hold* hold) -> std::size_t {
      return hold->is_revoked_ || hold->use_ == Use::kept ? 0 : hold->bytes_.load();
    };
    // The newest that is worth taking, and a transfer before a worker.
    const std::size_t worth = size(std::ranges::max(account.holds, {}, size)) / 16;
    Hold& taken = *std::ranges::max(account.holds, {}, [&](const Hold* hold) {
      return std::tuple(size(hold) > worth, hold->use_ == Use::transfer);
    });
    account.bytes_of(taken.use_) -= taken.bytes_;
    revoked_ += taken.bytes_;
    taken.is_revoked_ = true;
  }
}

}  // namespace inspan
