#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/files/files.h"

namespace inspan {

/// A file, a pipe or memory, whose first bytes can be looked at before it is read.
/// Errors give the cause but not the name.
class ByteSource {
 public:
  /// Asked often while a pipe is silent. True ends the wait, as if the pipe had ended.
  using GiveUp = std::function<bool()>;

  ByteSource(const std::filesystem::path& file, const GiveUp& give_up);
  /// The contents must outlive it.
  explicit ByteSource(std::string_view contents);

  /// The first 64 bytes at least, or all if there are fewer.
  [[nodiscard]] std::string_view head() const { return head_; }
  /// Before any reading: makes the head longer, by a half for a pipe. False at the end.
  bool extend_head(const GiveUp& give_up);
  /// Nothing for a pipe, which cannot seek.
  [[nodiscard]] std::optional<std::size_t> size() const { return size_; }
  [[nodiscard]] std::size_t position() const { return position_; }
  void seek(std::size_t position) { position_ = position; }

  /// As many bytes as are ready; 0 at the end.
  std::size_t read(std::span<char> to, const GiveUp& give_up);
  /// Up to `count` bytes from there on, fewer only at the end.
  std::string read_up_to(std::size_t count, const GiveUp& give_up);

 private:
  std::optional<FileDescriptor> file_;
  std::string_view memory_;
  std::optional<std::size_t> size_;
  std::string head_;
  std::size_t position_ = 0;
};

}  // namespace inspan
