#include "core/files.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <random>
#include <system_error>

#include "core/fail.h"
#include "core/numbers.h"
#include "core/text.h"

namespace inspan {
namespace {

namespace fs = std::filesystem;

class Descriptor {
 public:
  Descriptor(const fs::path& file, int flags)
      : number_(open(file.c_str(), flags | O_CLOEXEC, 0666)) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (is_open()) close(number_);
  }
  [[nodiscard]] bool is_open() const { return number_ >= 0; }
  [[nodiscard]] int number() const { return number_; }

 private:
  int number_;
};

std::string last_cause() {
  return lower_case(std::generic_category().message(errno));
}

[[noreturn]] void cannot_write(ErrorCode code, const fs::path& file, std::string_view cause) {
  fail(code, "cannot write {}: {}", quote(file.native()), cause);
}

/// Appends until the text has `size` bytes. False if the file ended first.
bool read_up_to(const Descriptor& file, std::string& contents, std::size_t size) {
  std::size_t filled = contents.size();
  contents.resize(size);
  while (filled < size) {
    const ssize_t count = read(file.number(), contents.data() + filled, size - filled);
    if (count == 0) break;
    if (count < 0 && errno != EINTR) fail(ErrorCode::io_failure, "{}", last_cause());
    filled += static_cast<std::size_t>(std::max<ssize_t>(count, 0));
  }
  contents.resize(filled);
  return filled == size;
}

bool write_all(const Descriptor& file, std::string_view contents) {
  while (!contents.empty()) {
    const ssize_t count = write(file.number(), contents.data(), contents.size());
    if (count < 0 && errno != EINTR) return false;
    contents.remove_prefix(static_cast<std::size_t>(std::max<ssize_t>(count, 0)));
  }
  return true;
}

/// Writing through a link must change the file that it names, not replace the link.
fs::path follow_links(const fs::path& file) {
  std::error_code error;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(file, error), error);
  return error ? file : resolved;
}

void refuse_nul(const fs::path& file) {
  if (file.native().find('\0') != std::string::npos) {
    fail(ErrorCode::invalid_argument, "a file name cannot hold a zero byte");
  }
}

}  // namespace

std::string read_file(const fs::path& file, std::size_t max_bytes, HeadCheck check) {
  constexpr std::size_t kHeadBytes = 4096;
  refuse_nul(file);
  const Descriptor opened(file, O_RDONLY);
  struct stat status{};
  if (!opened.is_open() || fstat(opened.number(), &status) != 0) {
    const bool missing = errno == ENOENT || errno == ENOTDIR;
    fail(missing ? ErrorCode::not_found : ErrorCode::bad_input, "{}", last_cause());
  }
  if (S_ISDIR(status.st_mode)) fail(ErrorCode::bad_input, "is a folder, not a file");

  const auto stated_size = static_cast<std::size_t>(status.st_size);  // 0 for a pipe.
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

void require_writable(const fs::path& file) {
  refuse_nul(file);
  const fs::path target = follow_links(file);
  std::error_code ignored;
  const fs::file_status status = fs::status(target, ignored);
  if (fs::is_directory(status)) cannot_write(ErrorCode::invalid_argument, file, "it is a folder");
  if (!fs::is_other(status) && !fs::is_directory(target.parent_path(), ignored)) {
    cannot_write(ErrorCode::invalid_argument, file, "its folder does not exist");
  }
  if ((fs::exists(status) && access(target.c_str(), W_OK) != 0) ||
      (!fs::is_other(status) && access(target.parent_path().c_str(), W_OK) != 0)) {
    cannot_write(ErrorCode::invalid_argument, file, last_cause());
  }
}

StagedFile::StagedFile(const fs::path& target, std::string_view contents, Sync sync,
                       std::string_view rest)
    : target_(follow_links(target)) {
  struct stat existing{};
  const bool exists = stat(target_.c_str(), &existing) == 0;
  if (exists && !S_ISREG(existing.st_mode)) {  // A pipe or a device must not be renamed over.
    const Descriptor direct(target_, O_WRONLY);
    if (!direct.is_open() || !write_all(direct, contents) || !write_all(direct, rest)) {
      cannot_write(ErrorCode::io_failure, target, last_cause());
    }
    return;
  }

  const fs::path staged =
      target_.parent_path() / fmt::format(".inspan-{}-{:08x}", getpid(), std::random_device()());
  const Descriptor file(staged, O_WRONLY | O_CREAT | O_EXCL);
  if (!file.is_open()) cannot_write(ErrorCode::io_failure, target, last_cause());
  if (exists) fchmod(file.number(), existing.st_mode & 0777);
  if (!write_all(file, contents) || !write_all(file, rest) ||
      (sync == Sync::yes && fdatasync(file.number()) != 0)) {
    const std::string cause = last_cause();
    unlink(staged.c_str());
    cannot_write(ErrorCode::io_failure, target, cause);
  }
  staged_ = staged;
}

StagedFile::~StagedFile() {
  if (!staged_.empty()) unlink(staged_.c_str());
}

void StagedFile::publish() {
  if (!staged_.empty() && rename(staged_.c_str(), target_.c_str()) != 0) {
    cannot_write(ErrorCode::io_failure, target_, last_cause());
  }
  staged_.clear();
}

}  // namespace inspan
