#include "core/files.h"

#include <fcntl.h>
#include <sys/mman.h>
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

bool is_same_file(const fs::path& one, const fs::path& other) {
  std::error_code ignored;
  if (fs::is_other(one, ignored)) return false;  // /dev/null may take several.
  return fs::equivalent(one, other, ignored) || follow_links(one) == follow_links(other);
}

fs::path hidden_name_beside(const fs::path& target) {
  return target.parent_path() / fmt::format(".inspan-{}-{:08x}", getpid(), std::random_device()());
}

}  // namespace

Descriptor::Descriptor(const fs::path& file, int flags) {
  refuse_nul(file);
  number_ = open(file.c_str(), flags | O_CLOEXEC, 0666);
}

Descriptor::~Descriptor() {
  if (is_open()) close(number_);
}

std::optional<std::size_t> Descriptor::readable_size() const {
  struct stat status{};
  if (!is_open() || fstat(number_, &status) != 0) {
    const bool missing = errno == ENOENT || errno == ENOTDIR;
    fail(missing ? ErrorCode::not_found : ErrorCode::bad_input, "{}", last_cause());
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

std::string last_cause() {
  return lower_case(std::generic_category().message(errno));
}

MappedFile::MappedFile(const Descriptor& file, std::size_t size) {
  if (size == 0) return;
  void* first = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.number(), 0);
  if (first == MAP_FAILED) fail(ErrorCode::io_failure, "{}", last_cause());
  owner = {first, [size](void* mapped) { munmap(mapped, size); }};
  bytes = {static_cast<const char*>(first), size};
}

std::string read_file(const fs::path& file, std::size_t max_bytes, HeadCheck check) {
  constexpr std::size_t kHeadBytes = 4096;
  const Descriptor opened(file, O_RDONLY);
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

void require_separate(const std::vector<fs::path>& outputs, const std::vector<fs::path>& inputs) {
  for (auto path = outputs.begin(); path != outputs.end(); ++path) {
    const auto is_it = [&](const fs::path& other) { return is_same_file(*path, other); };
    if (std::any_of(outputs.begin(), path, is_it)) {
      fail(ErrorCode::invalid_argument, "{} is named for two outputs", quote(path->native()));
    }
    if (std::ranges::any_of(inputs, is_it)) {
      fail(ErrorCode::invalid_argument, "writing {} would replace the input",
           quote(path->native()));
    }
  }
}

StagedFile::StagedFile(const fs::path& target) : name_(target), target_(follow_links(target)) {
  struct stat existing{};
  const bool exists = stat(target_.c_str(), &existing) == 0;
  const bool is_direct = exists && !S_ISREG(existing.st_mode);  // No renaming over a pipe.
  const fs::path path = is_direct ? target_ : hidden_name_beside(target_);
  const Descriptor& file = file_.emplace(path, is_direct ? O_WRONLY : O_WRONLY | O_CREAT | O_EXCL);
  if (!file.is_open()) cannot_write(ErrorCode::io_failure, target, last_cause());
  if (is_direct) return;
  if (exists) fchmod(file.number(), existing.st_mode & 0777);
  staged_ = path;
}

StagedFile::StagedFile(const fs::path& target, std::string_view contents, Sync sync,
                       std::string_view rest)
    : StagedFile(target) {
  append(contents);
  append(rest);
  close(sync);
}

void StagedFile::append(std::string_view contents) {
  if (!file_ || !write_all(file_->number(), contents)) {
    cannot_write(ErrorCode::io_failure, name_, last_cause());
  }
}

void StagedFile::close(Sync sync) {
  if (file_ && sync == Sync::yes && !staged_.empty() && fdatasync(file_->number()) != 0) {
    cannot_write(ErrorCode::io_failure, name_, last_cause());
  }
  file_.reset();
}

StagedFile::~StagedFile() {
  if (!staged_.empty()) unlink(staged_.c_str());
}

void StagedFile::publish() {
  close();
  if (!staged_.empty() && rename(staged_.c_str(), target_.c_str()) != 0) {
    cannot_write(ErrorCode::io_failure, name_, last_cause());
  }
  staged_.clear();
}

StagedFolder::StagedFolder(const fs::path& target) : name_(target), target_(follow_links(target)) {
  refuse_nul(target);
  if (!target_.has_filename()) target_ = target_.parent_path();
  std::error_code error;
  if (fs::exists(target_, error) &&
      !(fs::is_directory(target_, error) && fs::is_empty(target_, error))) {
    cannot_write(ErrorCode::invalid_argument, target, "it must be a new or empty folder");
  }
  const fs::path staged = hidden_name_beside(target_);
  if (mkdir(staged.c_str(), 0777) != 0) {
    cannot_write(ErrorCode::invalid_argument, target, last_cause());
  }
  staged_ = staged;
}

StagedFolder::~StagedFolder() {
  std::error_code ignored;
  if (!staged_.empty()) fs::remove_all(staged_, ignored);
}

void StagedFolder::add(const std::string& name, std::string_view contents) {
  const Descriptor file(staged_ / name, O_WRONLY | O_CREAT | O_EXCL);
  if (!file.is_open() || !write_all(file.number(), contents)) {
    cannot_write(ErrorCode::io_failure, name_ / name, last_cause());
  }
}

void StagedFolder::publish() {
  if (rename(staged_.c_str(), target_.c_str()) != 0) {
    cannot_write(ErrorCode::io_failure, name_, last_cause());
  }
  staged_.clear();
}

}  // namespace inspan
