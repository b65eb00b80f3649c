#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <tuple>
#include <vector>

#include "ops/kernel/user_kernel.h"
#include "service/store/database.h"

namespace inspan {

/// Each client's kernels. A version never changes. Any thread may call it.
class KernelStore {
 public:
  using KernelPtr = std::shared_ptr<const UserKernel>;
  static constexpr std::size_t kMaxForClient = 256;

  explicit KernelStore(Database& database) : database_(database) {}
  /// Until this, it offers none of those that are stored.
  void load();

  /// `name` is NAME for the highest version, or NAME@VERSION. Null if there is none.
  [[nodiscard]] KernelPtr find(const std::string& client, std::string_view name) const;
  [[nodiscard]] std::vector<KernelPtr> list(const std::string& client) const;

  /// The version 0 stands for the highest if that has the same definition, and else for the next.
  /// Gives the kernel as it is stored, and whether it is new. Throws conflict.
  std::pair<KernelPtr, bool> add(const std::string& client, KernelDefinition definition);
  /// Every version, unless `name` has one. Throws not_found.
  void remove(const std::string& client, std::string_view name);

 private:
  using Key = std::tuple<std::string, std::string, std::int64_t>;

  Database& database_;
  std::mutex writing_;  // Held while the disk is waited for; taken before mutex_.
  mutable std::mutex mutex_;
  std::map<Key, KernelPtr> kernels_;
};

}  // namespace inspan
