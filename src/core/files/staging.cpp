#include "core/files/staging.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <random>

#include "core/fail.h"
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

fs::path hidden_name_beside(const fs::path& target) {
  return target.parent_path() / fmt::format(".inspan-{}-{:08x}", getpid(), std::random_device()());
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
  const FileDescriptor& file =
      file_.emplace(path, is_direct ? O_WRONLY : O_WRONLY | O_CREAT | O_EXCL);
  if (!file.is_open()) cannot_write(ErrorCode::io_failure, target, errno_text());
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
    cannot_write(ErrorCode::io_failure, name_, errno_text());
  }
}

void StagedFile::close(Sync sync) {
  if (file_ && sync == Sync::yes && !staged_.empty() && fdatasync(file_->number()) != 0) {
    cannot_write(ErrorCode::io_failure, name_, errno_text());
  }
  file_.reset();
}

StagedFile::~StagedFile() {
  if (!staged_.empty()) unlink(staged_.c_str());
}

void StagedFile::publish() {
  close();
  if (!staged_.empty() && rename(staged_.c_str(), target_.c_str()) != 0) {
    cannot_write(ErrorCode::io_failure, name_, errno_text());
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
    cannot_write(ErrorCode::invalid_argument, target, errno_text());
  }
  staged_ = staged;
}

StagedFolder::~StagedFolder() {
  std::error_code ignored;
  if (!staged_.empty()) fs::remove_all(staged_, ignored);
}

void StagedFolder::add(const std::string& name, std::string_view contents) {
  const FileDescriptor file(staged_ / name, O_WRONLY | O_CREAT | O_EXCL);
  if (!file.is_open() || !write_all(file.number(), contents)) {
    cannot_write(ErrorCode::io_failure, name_ / name, errno_text());
  }
}

std::optional<fs::path> StagedFolder::place_for(const fs::path& target) const {
  const fs::path file = follow_links(target);
  return file.parent_path() == target_ ? std::optional(staged_ / file.filename()) : std::nullopt;
}

void StagedFolder::publish() {
  if (!staged_.empty() && rename(staged_.c_str(), target_.c_str()) != 0) {
    cannot_write(ErrorCode::io_failure, name_, errno_text());
  }
  staged_.clear();
}

StagedFolder& StagedOutputs::folder(const fs::path& target) {
  return folders_.try_emplace(target, target).first->second;
}

void StagedOutputs::publish() {
  for (StagedFile& file : files_) file.close();
  for (StagedFile& file : files_in_folders_) file.publish();
  for (auto& [target, folder] : folders_) folder.publish();
  for (StagedFile& file : files_) file.publish();
}

}  // namespace inspan
