#include "structure/index/index_writer.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>

#include "core/fail.h"
#include "core/files/staging.h"
#include "core/text.h"
#include "structure/index/segment.h"

namespace inspan {

IndexWriter::IndexWriter(const std::filesystem::path& path, bool replaces, Job& job)
    : path_(path), replaces_(replaces), job_(job) {
  require_writable(path);
  const std::size_t size = lock_file() ? locked_->readable_size().value_or(0) : 0;
  if (size == 0 || replaces) {
    staged_ = std::make_unique<StagedFile>(path);
    fresh_ = std::make_unique<FileDescriptor>(staged_->path(), O_RDWR);
    require(fresh_->is_open());
    return;
  }
  existing_ = IndexReader::of_file(*locked_, quote(path.native()));
  end_ = existing_->bytes();
  if (size > end_) require(ftruncate(output(), static_cast<off_t>(end_)) == 0);  // Of a killed run.
}

IndexWriter::~IndexWriter() {
  if (!has_loose_end_ || existing_ == nullptr) return;
  [[maybe_unused]] const int failed = ftruncate(output(), static_cast<off_t>(existing_->bytes()));
}

void IndexWriter::require(bool has_worked) const {
  if (!has_worked)
    fail(ErrorCode::io_failure, "cannot write {}: {}", quote(path_.native()), errno_text());
}

/// False if there is no file.
bool IndexWriter::lock_file() {
  while (true) {
    locked_ = std::make_unique<FileDescriptor>(path_, O_RDWR | O_NONBLOCK);
    const FileDescriptor& file = *locked_;
    if (!file.is_open() && errno == ENOENT) return false;
    require(file.is_open());
    job_.begin_stage("wait for the index", 0);
    while (flock(file.number(), LOCK_EX | LOCK_NB) != 0) {
      require(errno == EWOULDBLOCK || errno == EINTR);
      job_.checkpoint();
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
    }
    // The writer before may have replaced it.
    struct stat held{};
    struct stat named{};
    require(fstat(file.number(), &held) == 0);
    if (!S_ISREG(held.st_mode)) {
      fail(ErrorCode::invalid_argument, "cannot write {}: an index must be a regular file",
           quote(path_.native()));
    }
    if (stat(path_.c_str(), &named) == 0 && named.st_ino == held.st_ino) return true;
  }
}

void IndexWriter::write_at(std::size_t offset, std::string_view bytes) const {
  while (!bytes.empty()) {
    const ssize_t count = pwrite(output(), bytes.data(), bytes.size(), static_cast<off_t>(offset));
    require(count >= 0 || errno == EINTR);
    const auto done = static_cast<std::size_t>(std::max<ssize_t>(count, 0));
    bytes.remove_prefix(done);
    offset += done;
  }
}

void IndexWriter::add(std::string_view segments) {
  has_loose_end_ = true;
  write_at(end_, segments);
  end_ += segments.size();
}

void IndexWriter::commit() {
  require(fdatasync(output()) == 0);
  job_.report_progress();
  job_.checkpoint();
  has_loose_end_ = false;
  write_at(0, encode_header(end_));
  require(fdatasync(output()) == 0);
  if (staged_) publish_new();
}

/// A link fails where a rename would overwrite what another writer has made meanwhile.
void IndexWriter::publish_new() {
  std::error_code ignored;
  if (!replaces_ && !locked_->is_open()) {
    if (link(staged_->path().c_str(), path_.c_str()) == 0) return;
    if (errno == EEXIST && std::filesystem::exists(path_, ignored)) {
      IndexWriter other(path_, false, job_);
      other.add(MappedFile(*fresh_, end_).bytes.substr(sizeof(index_format::Header)));
      return other.commit();
    }
  }
  staged_->publish();
}

}  // namespace inspan
