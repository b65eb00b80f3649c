#include "storm/recording.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <fstream>

#include "core/fail.h"
#include "core/files/staging.h"
#include "core/text.h"

namespace inspan::storm {
namespace {

namespace fs = std::filesystem;

void for_whole_lines(const fs::path& path, const std::function<void(const std::string&)>& take) {
  std::ifstream file(path, std::ios::binary);
  for (std::string line; std::getline(file, line) && !file.eof();) take(line);
  if (file.bad())
    fail(ErrorCode::io_failure, "cannot read {}: {}", quote(path.native()), errno_text());
}

}  // namespace

RecordingFiles::RecordingFiles(const fs::path& folder, const std::string& name)
    : journal(folder / (name + ".journal")),
      frames(folder / (name + ".frames.jsonl")),
      tracks(folder / (name + ".tracks.jsonl")),
      result(folder / (name + ".json")) {
  if (name.empty() || name.find_first_of({'/', '\0'}) != std::string::npos) {
    fail(ErrorCode::bad_input, "the field video must be a name without a slash, not {}",
         quote(name));
  }
}

bool RecordingFiles::is_finished() const {
  std::error_code ignored;
  return fs::exists(result, ignored);
}

void RecordingFiles::replay(const std::function<void(const std::string&)>& take) const {
  bool has_begun = false;
  for_whole_lines(journal, [&](const std::string& line) {
    if (std::exchange(has_begun, true)) return take(line);
    if (line == kJournalHeading) return;
    fail(ErrorCode::unsupported_format, "{} is no journal of version 1: it begins {}",
         quote(journal.native()), quote(line));
  });
}

GrowingFile::GrowingFile(fs::path path)
    : path_(std::move(path)), file_(path_, O_WRONLY | O_CREAT | O_APPEND) {
  if (!file_.is_open()) cannot_write();
  if (flock(file_.number(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    fail(ErrorCode::io_failure, "another reducer is writing {}", quote(path_.native()));
  }
  off_t whole = 0;
  for_whole_lines(path_, [&](const std::string& line) {
    ++known_lines_;
    whole += std::ssize(line) + 1;
  });
  if (ftruncate(file_.number(), whole) != 0) cannot_write();
}

void GrowingFile::add(std::string_view lines) {
  for (; known_lines_ > 0 && !lines.empty(); --known_lines_) take_line(lines);
  if (!write_all(file_.number(), lines)) cannot_write();
}

void GrowingFile::sync() const {
  if (fdatasync(file_.number()) != 0) cannot_write();
}

void GrowingFile::cannot_write() const {
  fail(ErrorCode::io_failure, "cannot write {}: {}", quote(path_.native()), errno_text());
}

void require_folder(const fs::path& folder, std::string_view flag) {
  if (folder.empty()) fail(ErrorCode::invalid_argument, "{} must name a folder", flag);
  make_folder(folder, ErrorCode::invalid_argument);
}

}  // namespace inspan::storm
