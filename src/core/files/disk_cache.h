#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

namespace inspan {

/// Checksummed values on disk that can always be made again. An entry holds its whole key, and
/// one that is damaged or belongs to another key reads as absent: drivers abort on bad binaries.
class DiskCache {
 public:
  /// An empty path keeps nothing. Beyond `max_bytes`, the entries longest unused are dropped.
  explicit DiskCache(std::filesystem::path folder, std::size_t max_bytes = std::size_t{1} << 29U)
      : folder_(std::move(folder)), max_bytes_(max_bytes) {}

  /// INSPAN_CACHE_DIR, $XDG_CACHE_HOME/inspan or ~/.cache/inspan.
  static DiskCache of_user();

  [[nodiscard]] std::optional<std::string> load(std::string_view key) const;
  /// False if the folder cannot be written.
  bool store(std::string_view key, std::string_view value) const;
  void erase(std::string_view key) const;

 private:
  [[nodiscard]] std::filesystem::path file_of(std::string_view key) const;
  void prune() const;

  std::filesystem::path folder_;
  std::size_t max_bytes_;
};

}  // namespace inspan
