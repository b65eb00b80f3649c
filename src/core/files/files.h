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
class FileDescriptor {
 public:
  FileDescriptor(const std::filesystem::path& file, int flags);
  FileDescriptor(const FileDescriptor&) = delete;
  FileDescriptor& operator=(const FileDescriptor&) = delete;
  ~FileDescriptor();

  [[nodiscard]] bool is_open() const { return number_ >= 0; }
  [[nodiscard]] int number() const { return number_; }
  /// For one that was opened for reading: its size, or nothing for a pipe or a device. Throws if
  /// it did not open or is a folder, with the cause but not the name.
  [[nodiscard]] std::optional<std::size_t> readable_size() const;

 private:
  int number_;
};

/// After false, the cause is in errno.
bool write_all(int descriptor, std::string_view contents);

/// Throws if the name has a zero byte, at which the system would cut it short.
void refuse_nul(const std::filesystem::path& file);

/// In lower case, with the dot.
std::string extension_of(const std::filesystem::path& file);

/// In lower case.
std::string errno_text();

/// Sees a file's first bytes and may throw, so that a wrong file is refused before it is all read.
using HeadCheck = void (*)(std::string_view head);

/// The contents of a file or pipe. Errors give the cause but not the name.
std::string read_file(const std::filesystem::path& file, std::size_t max_bytes,
                      HeadCheck check = nullptr);

/// The same for small files whose absence is no error.
std::optional<std::string> try_read_file(const std::filesystem::path& file);

/// A text of up to 64 MiB. Errors begin with the name.
std::string read_document(const std::filesystem::path& file);

}  // namespace inspan
