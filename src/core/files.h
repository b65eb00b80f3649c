#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace inspan {

/// Sees a file's first bytes and may throw, so that a wrong file is refused before it is all read.
using HeadCheck = void (*)(std::string_view head);

/// The contents of a file or pipe. Errors give the cause but not the name.
std::string read_file(const std::filesystem::path& file, std::size_t max_bytes,
                      HeadCheck check = nullptr);

/// The same for small files whose absence is no error.
std::optional<std::string> try_read_file(const std::filesystem::path& file);

/// Throws unless the file could be written, so that a typing slip costs no run.
void require_writable(const std::filesystem::path& file);

/// New contents beside their target, which stays as it is until `publish`.
class StagedFile {
 public:
  /// Whether to wait for the disk, so that a power cut cannot leave the target half written.
  enum class Sync : bool { no, yes };

  /// `rest` follows `contents`.
  StagedFile(const std::filesystem::path& target, std::string_view contents, Sync sync = Sync::yes,
             std::string_view rest = {});
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  ~StagedFile();

  void publish();

 private:
  std::filesystem::path target_;
  std::filesystem::path staged_;  // Empty once there is nothing to rename or remove.
};

}  // namespace inspan
