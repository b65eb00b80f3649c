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
  /// An empty path keeps nothing.
  explicit DiskCache(std::filesystem::path folder) : folder_(std::move(folder)) {}

  /// INSPAN_CACHE_DIR, $XDG_CACHE_HOME/inspan or ~/.cache/inspan.
  static DiskCache of_user();

  [[nodiscard]] std::optional<std::string> load(std::string_view key) const;
  /// False if the folder cannot be written.
  bool store(std::string_view key, std::string_view value) const;
  void erase(std::string_view key) const;

 private:
  [[nodiscard]] std::filesystem::path file_of(std::string_view key) const;

  std::filesystem::path folder_;
};

}  // namespace inspan
