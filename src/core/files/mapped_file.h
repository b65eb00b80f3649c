#pragma once

#include <cstddef>
#include <filesystem>
#include <memory>
#include <string_view>

#include "core/files/files.h"

namespace inspan {

/// A file's first bytes, read as they are touched. If the file is cut short meanwhile, what is gone
/// reads as zeros instead of ending the process, so whoever reads it has a Job watch it.
class MappedFile {
 public:
  /// Errors give the cause but not the name.
  MappedFile(const FileDescriptor& file, std::size_t size, std::filesystem::path path);
  MappedFile(const MappedFile&) = delete;
  MappedFile& operator=(const MappedFile&) = delete;
  ~MappedFile();

  [[nodiscard]] std::string_view bytes() const { return bytes_; }
  /// Gives up the pages that have been read.
  void release_pages() const;
  /// Throws if it has been cut short.
  void require_whole() const;
  /// Whether any in the process has been read beyond its end. It is quick.
  static bool has_any_faulted();

  struct Slot;

 private:
  std::filesystem::path path_;
  std::string_view bytes_;
  std::pair<std::size_t, std::size_t> identity_;  // The device and the inode.
  Slot* slot_ = nullptr;
};

using MappedFilePtr = std::shared_ptr<const MappedFile>;

}  // namespace inspan
