#pragma once

#include <filesystem>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/files/files.h"
#include "inspan/error.h"

namespace inspan {

/// Throws unless the file could be written, so that a typing slip costs no run.
void require_writable(const std::filesystem::path& file);

/// The same for a folder, which must be absent or empty.
void require_new_folder(const std::filesystem::path& folder);

/// With its parents, unless it is there. Throws `code` if it cannot be made.
void make_folder(const std::filesystem::path& folder, ErrorCode code = ErrorCode::io_failure);

/// Throws if two of the outputs are one file, or one is an input.
void require_separate(const std::vector<std::filesystem::path>& outputs,
                      const std::vector<std::filesystem::path>& inputs);

/// New contents for a target, which stays as it is until `publish`. They have no name before then,
/// so nothing is left however the process ends. On a file system that cannot do that, as NFS, they
/// have a hidden one, and a later run removes what a killed one left.
class StagedFile {
 public:
  /// Whether to wait for the disk, so that a power cut cannot leave the target half written.
  enum class Sync : bool { no, yes };

  /// Empty, and open for `append`.
  explicit StagedFile(const std::filesystem::path& target);
  /// Finished. `rest` follows `contents`.
  StagedFile(const std::filesystem::path& target, std::string_view contents, Sync sync = Sync::yes,
             std::string_view rest = {});
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  ~StagedFile();

  void append(std::string_view contents);
  /// For a library to write to, instead of `append`.
  [[nodiscard]] const std::filesystem::path& path() const { return staged_; }
  [[nodiscard]] const FileDescriptor& descriptor() const { return *file_; }
  /// Declares it whole.
  void finish(Sync sync = Sync::yes);
  void publish();
  /// False, and nothing is done, if the target exists.
  bool publish_if_absent();

 private:
  std::filesystem::path name_;  // As it was given, for messages.
  std::filesystem::path target_;
  std::filesystem::path staged_;  // The target itself, if that is a pipe or a device.
  std::unique_ptr<FileDescriptor> file_;
  bool has_hidden_name_ = false;
  bool is_finished_ = false;
};

/// A folder that appears with all its files, or not at all. Until then they lie in one staged file.
class StagedFolder {
 public:
  /// Throws unless the target is absent or an empty folder, and can be made.
  explicit StagedFolder(const std::filesystem::path& target);

  void add(const std::string& name, std::string_view contents);
  void publish();

 private:
  void unpack_into(const std::filesystem::path& folder) const;

  std::filesystem::path name_;  // As it was given, for messages.
  std::filesystem::path target_;
  std::optional<StagedFile> spool_;
  std::vector<std::pair<std::string, std::size_t>> names_and_sizes_;
};

/// The files and folders of one run. None appears before `publish`, and what is not published is
/// removed. References to them last as long as this does.
class StagedOutputs {
 public:
  /// Takes what a constructor of StagedFile takes.
  template <class... Arguments>
  StagedFile& add_file(const std::filesystem::path& target, Arguments&&... arguments) {
    return files_.emplace_back(target, std::forward<Arguments>(arguments)...);
  }
  /// The same one for the same target.
  StagedFolder& folder(const std::filesystem::path& target);
  /// For a file that describes what another held before, such as a raster's overviews.
  void remove(std::filesystem::path file) { outdated_.push_back(std::move(file)); }
  /// Finishes every file before it renames any, so that a full disk replaces none.
  void publish();

 private:
  std::list<StagedFile> files_;
  std::vector<std::filesystem::path> outdated_;
  std::map<std::filesystem::path, StagedFolder> folders_;
};

}  // namespace inspan
