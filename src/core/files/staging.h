#pragma once

#include <filesystem>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/files/files.h"

namespace inspan {

/// Throws unless the file could be written, so that a typing slip costs no run.
void require_writable(const std::filesystem::path& file);

/// The same for a folder, which must be absent or empty.
void require_new_folder(const std::filesystem::path& folder);

/// Throws if two of the outputs are one file, or one is an input.
void require_separate(const std::vector<std::filesystem::path>& outputs,
                      const std::vector<std::filesystem::path>& inputs);

/// New contents beside their target, which stays as it is until `publish`.
class StagedFile {
 public:
  /// Whether to wait for the disk, so that a power cut cannot leave the target half written.
  enum class Sync : bool { no, yes };

  /// Empty, and open for `append`.
  explicit StagedFile(const std::filesystem::path& target);
  /// Whole and closed. `rest` follows `contents`.
  StagedFile(const std::filesystem::path& target, std::string_view contents, Sync sync = Sync::yes,
             std::string_view rest = {});
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  ~StagedFile();

  void append(std::string_view contents);
  /// For a library to write to, instead of `append`.
  [[nodiscard]] const std::filesystem::path& path() const {
    return staged_.empty() ? target_ : staged_;
  }
  void close(Sync sync = Sync::yes);
  void publish();

 private:
  std::filesystem::path name_;  // As it was given, for messages.
  std::filesystem::path target_;
  std::filesystem::path staged_;  // Empty once there is nothing to rename or remove.
  std::optional<FileDescriptor> file_;
};

/// A folder that appears with all its files, or not at all.
class StagedFolder {
 public:
  /// Throws unless the target is absent or an empty folder, and can be made.
  explicit StagedFolder(const std::filesystem::path& target);
  StagedFolder(const StagedFolder&) = delete;
  StagedFolder& operator=(const StagedFolder&) = delete;
  ~StagedFolder();

  void add(const std::string& name, std::string_view contents);
  /// Where to write a file so that it becomes `target`, if that lies in this folder.
  [[nodiscard]] std::optional<std::filesystem::path> place_for(
      const std::filesystem::path& target) const;
  void publish();

 private:
  std::filesystem::path name_;  // As it was given, for messages.
  std::filesystem::path target_;
  std::filesystem::path staged_;
};

/// The files and folders of one run. None appears before `publish`, and what is not published is
/// removed. References to them last as long as this does.
class StagedOutputs {
 public:
  /// Takes what a constructor of StagedFile takes. A file in one of the folders appears with it.
  template <class... Arguments>
  StagedFile& add_file(const std::filesystem::path& target, Arguments&&... arguments) {
    for (const auto& [name, folder] : folders_) {
      if (const auto place = folder.place_for(target))
        return files_in_folders_.emplace_back(*place, std::forward<Arguments>(arguments)...);
    }
    return files_.emplace_back(target, std::forward<Arguments>(arguments)...);
  }
  /// The same one for the same target.
  StagedFolder& folder(const std::filesystem::path& target);

  /// Closes every file before it renames any, so that a full disk replaces none.
  void publish();

 private:
  std::list<StagedFile> files_;
  std::list<StagedFile> files_in_folders_;
  std::map<std::filesystem::path, StagedFolder> folders_;
};

}  // namespace inspan
