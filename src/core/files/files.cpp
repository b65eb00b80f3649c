#include "core/files/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "core/fail.h"
#include "core/numbers.h"
#include "core/text.h"

namespace inspan {
namespace {

namespace fs = std::filesystem;

/// Appends until the text has `size` bytes. False if the file ended first.
bool read_up_to(const FileDescriptor& file, std::string& contents, std::size_t size) {
  std::size_t filled = contents.size();
  contents.resize(size);
  while (filled < size) {
    const ssize_t count = read(file.number(), contents.data() + filled, size - filled);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) fail(ErrorCode::io_failure, "{}", errno_text());
    filled += static_cast<std::size_t>(std::max<ssize_t>(count, 0));
  }
  contents.resize(filled);
  return filled == size;
}

}  // namespace

void refuse_nul(const fs::path& file) {
  if (file.native().find('\0') != std::string::npos) {
    fail(ErrorCode::invalid_argument, "a file name cannot hold a zero byte");
  }
}

FileDescriptor::FileDescriptor(const fs::path& file, int flags) {
  refuse_nul(file);
  number_ = open(file.c_str(), flags | O_CLOEXEC, 0666);
}

FileDescriptor::~FileDescriptor() {
  if (is_open()) close(number_);
}

std::optional<std::size_t> FileDescriptor::readable_size() const {
  struct stat status{};
  if (!is_open() || fstat(number_, &status) != 0) {
    const bool missing = errno == ENOENT || errno == ENOTDIR;
    fail(missing ? ErrorCode::not_found : ErrorCode::bad_input, "{}", errno_text());
  }
  if (S_ISDIR(status.st_mode)) fail(ErrorCode::bad_input, "is a folder, not a file");
  if (!S_ISREG(status.st_mode)) return std::nullopt;
  return static_cast<std::size_t>(status.st_size);
}

bool write_all(int descriptor, std::string_view contents) {
  while (!contents.empty()) {
    const ssize_t count = write(descriptor, contents.data(), contents.size());
    if (count < 0 && errno != EINTR) return false;
    contents.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  }
  return true;
}

std::string extension_of(const std::filesystem::path& file) {
  return lower_case(file.extension().native());
}

std::string errno_text() {
  return lower_case(std::generic_category().message(errno));
}

std::string read_file(const fs::path& file, std::size_t max_bytes, HeadCheck check) {
  constexpr std::size_t kHeadBytes = 4096;
  const FileDescriptor opened(file, O_RDONLY);
  const std::size_t stated_size = opened.readable_size().value_or(0);
  std::string contents;
  bool more = read_up_to(opened, contents, kHeadBytes);
  if (check != nullptr && stated_size <= max_bytes) check(contents);
  while (std::max(stated_size, contents.size()) <= max_bytes) {
    if (!more) return contents;
    const std::size_t next = std::max(stated_size + 1, 2 * contents.size());
    more = read_up_to(opened, contents, std::min(next, max_bytes + 1));
  }
  fail(ErrorCode::too_large, "the file is too large: the limit is {} MiB", max_bytes / kMebibyte);
}

std::optional<std::string> try_read_file(const fs::path& file) {
  if (access(file.c_str(), R_OK) != 0) return std::nullopt;
  try {
    return read_file(file, 256 * kMebibyte);
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::string read_document(const fs::path& file) {
  try {
    return read_file(file, 64 * kMebibyte);
  } catch (const Error& error) {
    fail(error.code(), "{}: {}", quote(file.native()), error.what());
  }
}

}  // namespace inspan
