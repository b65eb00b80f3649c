#include "core/files/staging.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <linux/limits.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/utsname.h>
#include <sys/xattr.h>
#include <algorithm>
#include <cstdio>
#include <random>

#include "core/fail.h"
#include "core/hash.h"
#include "core/text.h"

namespace inspan {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void cannot_write(ErrorCode code, const fs::path& file, std::string_view cause) {
  fail(code, "cannot write {}: {}", quote(file.native()), cause);
}

/// Writing through a link must change the file that it names, not replace the link.
fs::path follow_links(const fs::path& file) {
  std::error_code error;
  const fs::path resolved = fs::weakly_canonical(fs::absolute(file, error), error);
  return error ? file : resolved;
}

bool is_same_file(const fs::path& one, const fs::path& other) {
  std::error_code ignored;
  if (fs::is_other(one, ignored)) return false;  // /dev/null may take several.
  return fs::equivalent(one, other, ignored) || follow_links(one) == follow_links(other);
}

/// With the host, as a network's file system may keep each one's locks to itself.
std::string hidden_prefix() {
  utsname system{};
  uname(&system);
  return fmt::format(".inspan-{:08x}-", checksum_of(system.nodename));
}

bool is_staged(const fs::directory_entry& entry) {
  return entry.path().filename().native().starts_with(".inspan-");
}

fs::path hidden_name_beside(const fs::path& target) {
  return target.parent_path() /
         fmt::format("{}{}-{:08x}", hidden_prefix(), getpid(), std::random_device()());
}

std::vector<fs::directory_entry> entries_of(const fs::path& folder) {
  std::vector<fs::directory_entry> entries;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error))
    entries.push_back(*entry);
  return entries;
}

/// Their makers lock them just after making them.
void remove_leftovers(const fs::path& folder) {
  const std::string prefix = hidden_prefix();
  for (const fs::directory_entry& entry : entries_of(folder)) {
    if (!entry.path().filename().native().starts_with(prefix)) continue;
    const FileDescriptor file(entry, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    std::error_code ignored;
    const bool is_settled =
        fs::file_time_type::clock::now() - entry.last_write_time(ignored) > std::chrono::seconds(5);
    if (is_settled && flock(file.number(), LOCK_SH | LOCK_NB) == 0) fs::remove_all(entry, ignored);
  }
}

/// Gives the new file or folder the old one's owner, group, mode and access lists, as far as this
/// user may. What was granted to a group that cannot be kept is not passed to another.
void inherit_access(const FileDescriptor& fresh, const fs::path& old) {
  struct stat before{};
  if (stat(old.c_str(), &before) != 0) return;
  const bool has_group = fchown(fresh.number(), before.st_uid, before.st_gid) == 0 ||
                         fchown(fresh.number(), static_cast<uid_t>(-1), before.st_gid) == 0;
  std::string list(XATTR_SIZE_MAX, '\0');
  for (const char* name : {"system.posix_acl_access", "system.posix_acl_default"}) {
    const ssize_t size = getxattr(old.c_str(), name, list.data(), list.size());
    size > 0 ? fsetxattr(fresh.number(), name, list.data(), static_cast<std::size_t>(size), 0)
             : fremovexattr(fresh.number(), name);
  }
  const mode_t mode = before.st_mode & (S_ISDIR(before.st_mode) ? 07777U : 0777U);
  fchmod(fresh.number(), has_group ? mode : (mode & ~070U) | (mode & 07U) << 3U);
}

}  // namespace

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
    cannot_write(ErrorCode::invalid_argument, file, errno_text());
  }
}

void require_new_folder(const fs::path& folder) {
  const StagedFolder trial(folder);
}

void make_folder(const fs::path& folder, ErrorCode code) {
  std::error_code error;
  fs::create_directories(folder, error);
  if (error) fail(code, "cannot make {}: {}", quote(folder.native()), lower_case(error.message()));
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
  const auto open = [&](const fs::path& path, int flags) {
    staged_ = path;
    file_ = std::make_unique<FileDescriptor>(path, flags);
    return file_->is_open();
  };
  if (std::error_code ignored; fs::is_other(target_, ignored)) {  // No renaming over a pipe.
    if (!open(target_, O_WRONLY)) cannot_write(ErrorCode::io_failure, target, errno_text());
    return;
  }
  if (open(target_.parent_path(), O_RDWR | O_TMPFILE))
    staged_ = fmt::format("/proc/self/fd/{}", file_->number());
  if (!file_->is_open() || access(staged_.c_str(), F_OK) != 0) {
    remove_leftovers(target_.parent_path());
    has_hidden_name_ = open(hidden_name_beside(target_), O_RDWR | O_CREAT | O_EXCL);
    if (!has_hidden_name_) cannot_write(ErrorCode::io_failure, target, errno_text());
    flock(file_->number(), LOCK_EX | LOCK_NB);
  }
  inherit_access(*file_, target_);
}

StagedFile::StagedFile(const fs::path& target, std::string_view contents, Sync sync,
                       std::string_view rest)
    : StagedFile(target) {
  append(contents);
  append(rest);
  finish(sync);
}

void StagedFile::append(std::string_view contents) {
  if (!write_all(file_->number(), contents))
    cannot_write(ErrorCode::io_failure, name_, errno_text());
}

void StagedFile::finish(Sync sync) {
  if (!std::exchange(is_finished_, true) && sync == Sync::yes && staged_ != target_ &&
      fdatasync(file_->number()) != 0) {
    cannot_write(ErrorCode::io_failure, name_, errno_text());
  }
}

StagedFile::~StagedFile() {
  if (has_hidden_name_) unlink(staged_.c_str());
}

bool StagedFile::publish_if_absent() {
  finish();
  if (linkat(AT_FDCWD, staged_.c_str(), AT_FDCWD, target_.c_str(), AT_SYMLINK_FOLLOW) == 0)
    return true;
  if (errno == EEXIST) return false;
  // A file system may have no links.
  if (!has_hidden_name_ || rename(staged_.c_str(), target_.c_str()) != 0)
    cannot_write(ErrorCode::io_failure, name_, errno_text());
  has_hidden_name_ = false;
  return true;
}

void StagedFile::publish() {
  finish();
  if (staged_ == target_ || (!has_hidden_name_ && publish_if_absent())) return;
  if (!has_hidden_name_) {  // Only a rename replaces a file in one step.
    const fs::path hidden = hidden_name_beside(target_);
    has_hidden_name_ =
        linkat(AT_FDCWD, staged_.c_str(), AT_FDCWD, hidden.c_str(), AT_SYMLINK_FOLLOW) == 0;
    staged_ = hidden;
  }
  if (!has_hidden_name_ || rename(staged_.c_str(), target_.c_str()) != 0)
    cannot_write(ErrorCode::io_failure, name_, errno_text());
  has_hidden_name_ = false;
}

StagedFolder::StagedFolder(const fs::path& target) : name_(target), target_(follow_links(target)) {
  refuse_nul(target);
  if (!target_.has_filename()) target_ = target_.parent_path();
  std::error_code error;
  if (fs::exists(target_, error) &&
      !(fs::is_directory(target_, error) && std::ranges::all_of(entries_of(target_), is_staged))) {
    cannot_write(ErrorCode::invalid_argument, target, "it must be a new or empty folder");
  }
  if (access(target_.parent_path().c_str(), W_OK) != 0)
    cannot_write(ErrorCode::invalid_argument, target, errno_text());
}

void StagedFolder::add(const std::string& name, std::string_view contents) {
  (spool_ ? *spool_ : spool_.emplace(target_)).append(contents);
  names_and_sizes_.emplace_back(name, contents.size());
}

void StagedFolder::unpack_into(const fs::path& folder) const {
  if (!spool_) return;
  off_t offset = 0;
  for (const auto& [name, size] : names_and_sizes_) {
    const FileDescriptor file(folder / name, O_WRONLY | O_CREAT | O_EXCL);
    for (const off_t end = offset + static_cast<off_t>(size); offset < end;) {
      if (!file.is_open() || sendfile(file.number(), spool_->descriptor().number(), &offset,
                                      static_cast<std::size_t>(end - offset)) <= 0)
        cannot_write(ErrorCode::io_failure, name_ / name, errno_text());
    }
  }
}

void StagedFolder::publish() {
  remove_leftovers(target_.parent_path());
  const fs::path hidden = hidden_name_beside(target_);
  if (mkdir(hidden.c_str(), 0777) != 0) cannot_write(ErrorCode::io_failure, name_, errno_text());
  std::error_code ignored;
  try {
    const FileDescriptor held(hidden, O_RDONLY | O_DIRECTORY);
    flock(held.number(), LOCK_EX | LOCK_NB);
    inherit_access(held, target_);
    unpack_into(hidden);
    // Other outputs that are staged in the folder keep their paths.
    for (const fs::directory_entry& entry : entries_of(target_)) {
      if (is_staged(entry)) fs::rename(entry, hidden / entry.path().filename(), ignored);
    }
    if (rename(hidden.c_str(), target_.c_str()) != 0)
      cannot_write(ErrorCode::io_failure, name_, errno_text());
  } catch (...) {
    fs::remove_all(hidden, ignored);
    throw;
  }
}

StagedFolder& StagedOutputs::folder(const fs::path& target) {
  return folders_.try_emplace(target, target).first->second;
}

void StagedOutputs::publish() {
  for (StagedFile& file : files_) file.finish();
  for (auto& [target, folder] : folders_) folder.publish();
  for (const fs::path& file : outdated_) unlink(file.c_str());
  for (StagedFile& file : files_) file.publish();
}

}  // namespace inspan
