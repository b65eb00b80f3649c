#include "service/store/disk_budget.h"

#include <algorithm>

#include "core/fail.h"

namespace inspan {

void DiskBudget::Claim::resize(std::size_t bytes) {
  // A client with less may use the last of the disk. Others leave room for many such.
  constexpr std::size_t kLittle = 16 * kMebibyte;
  constexpr std::size_t kLeftFree = 256 * kMebibyte;
  if (bytes <= bytes_) return;
  const std::size_t more = bytes - bytes_;
  const ServiceSettings& settings = budget_.settings_;
  const std::scoped_lock lock(budget_.mutex_);
  Account& account = budget_.accounts_[client_];
  const std::size_t held = account.stored + account.claimed + more;
  if (is_for_job_ && held - account.claimed_for_calls > settings.storage_bytes) {
    fail(ErrorCode::too_large, "your jobs may take {} MiB; delete some with ?forget=true",
         settings.storage_bytes / kMebibyte);
  }
  const std::size_t left =
      held <= kLittle ? 0 : std::max(held / 3, std::min(kLeftFree, settings.disk_bytes / 8));
  if (more + left > budget_.free_bytes()) {
    fail(
        ErrorCode::io_failure,
        "the server's disk is too full for your jobs to take {} MiB; delete some with ?forget=true",
        ceil_div(held, kMebibyte));
  }
  account.claimed += more;
  account.claimed_for_calls += is_for_job_ ? 0 : more;
  bytes_ = bytes;
}

void DiskBudget::Claim::release() noexcept {
  if (bytes_ == 0) return;
  const std::scoped_lock lock(budget_.mutex_);
  Account& account = budget_.accounts_.find(client_)->second;
  account.claimed_for_calls -= is_for_job_ ? 0 : bytes_;
  account.claimed -= std::exchange(bytes_, 0);
}

std::size_t DiskBudget::free_bytes() const {
  std::size_t left = settings_.disk_bytes;
  for (const auto& [client, account] : accounts_)
    left -= std::min(left, account.stored + account.claimed);
  std::error_code unknown;  // Then it gives the largest number.
  return std::min<std::size_t>(left, std::filesystem::space(settings_.state, unknown).available);
}

void DiskBudget::add_stored(const std::string& client, std::int64_t bytes) {
  const std::scoped_lock lock(mutex_);
  std::size_t& stored = accounts_[client].stored;
  stored = static_cast<std::size_t>(
      std::max<std::int64_t>(static_cast<std::int64_t>(stored) + bytes, 0));
}

void DiskBudget::set_stored(const std::map<std::string, std::int64_t>& bytes) {
  const std::scoped_lock lock(mutex_);
  for (auto& [client, account] : accounts_) account.stored = 0;
  for (const auto& [client, own] : bytes) accounts_[client].stored = static_cast<std::size_t>(own);
}

}  // namespace inspan
