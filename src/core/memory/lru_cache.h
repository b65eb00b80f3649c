#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

namespace inspan {

/// The values that were used last, by name. Any thread may call it.
template <class T, std::size_t kCapacity>
class LruCache {
 public:
  /// Null if there is none.
  std::shared_ptr<T> find(std::string_view name) {
    const std::scoped_lock lock(mutex_);
    const auto found = entries_.find(name);
    if (found == entries_.end()) return nullptr;
    found->second.last_use = ++uses_;
    return found->second.value;
  }

  /// Gives the value that had to go, if any did.
  std::shared_ptr<T> keep(std::string_view name, std::shared_ptr<T> value) {
    const std::scoped_lock lock(mutex_);
    entries_[std::string(name)] = {std::move(value), ++uses_};
    if (entries_.size() <= kCapacity) return nullptr;
    const auto oldest = std::ranges::min_element(
        entries_, {}, [](const auto& entry) { return entry.second.last_use; });
    return std::move(entries_.extract(oldest).mapped().value);
  }

 private:
  struct Entry {
    std::shared_ptr<T> value;
    std::uint64_t last_use = 0;
  };

  std::mutex mutex_;
  std::map<std::string, Entry, std::less<>> entries_;
  std::uint64_t uses_ = 0;
};

}  // namespace inspan
