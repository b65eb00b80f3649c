#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace inspan {

/// An open file, or a failure to open it, whose cause is then in errno.
class Descriptor {
 public:
  Descriptor(const std::filesystem::path& file, int flags);
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor();

  [[nodiscard]] bool is_open() const { return number_ >= 0; }
  [[nodiscard]] int number() const { return number_; }
  /// For one that was opened for reading: its size, or nothing for a pipe or a device. Throws if
  /// it did not open or is a folder, with the cause but not the name.
  [[nodiscard]] std::optional<std::size_t> readable_size() const;

 private:
  int number_;
};

/// A file's first `size` bytes, read as they are touched. Errors give the cause but not the name.
struct MappedFile {
  MappedFile(const Descriptor& file, std::size_t size);

  std::shared_ptr<void> owner;
  std::string_view bytes;
};

/// After false, the cause is in errno.
bool write_all(int descriptor, std::string_view contents);

/// errno's text.
std::string last_cause();

/// Sees a file's first bytes and may throw, so that a wrong file is refused before it is all read.
using HeadCheck = void (*)(std::string_view head);

/// The contents of a file or pipe. Errors give the cause but not the name.
std::string read_file(const std::filesystem::path& file, std::size_t max_bytes,
                      HeadCheck check = nullptr);

/// The same for small files whose absence is no error.
std::optional<std::string> try_read_file(const std::filesystem::path& file);

/// A text of up to 64 MiB. Errors begin with the name.
std::string read_document(const std::filesystem::path& file);

/// Throws unless the file could be written, so that a typing slip costs no run.
void require_writable(const std::filesystem::path& file);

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
  std::optional<Descriptor> file_;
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
  void publish();

 private:
  std::filesystem::path name_;  // As it was given, for messages.
  std::filesystem::path target_;
  std::filesystem::path staged_;
};

}  // namespace inspan
