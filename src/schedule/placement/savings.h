#pragma once

#include <cstddef>
#include <map>
#include <mutex>
#include <string>

namespace inspan {

/// What is paid once is treated as rent or buy: an account adds up the time that doing without has
/// cost, and pays when that reaches the price. Any thread may call it.
class Savings {
 public:
  /// Adds `earned` to the account, and spends it all if it has reached `price`.
  bool afford(const std::string& account, double earned, double price) {
    const std::scoped_lock lock(mutex_);
    if (accounts_.size() > kMaxAccounts) accounts_.clear();
    double& saved = accounts_[account];
    saved += earned;
    if (saved < price) return false;
    saved = 0;
    return true;
  }

  void set(const std::string& account, double saved) {
    const std::scoped_lock lock(mutex_);
    accounts_[account] = saved;
  }

 private:
  static constexpr std::size_t kMaxAccounts = 10000;  // Each generated kernel has one.

  std::mutex mutex_;
  std::map<std::string, double> accounts_;
};

}  // namespace inspan
