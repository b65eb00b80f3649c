#include "structure/index/index_writer.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <thread>

#include "core/fail.h"
#include "core/files/staging.h"
#include "core/text.h"
#include "structure/index/segment.h"

namespace inspan {

IndexWriter::IndexWriter(const std::filesystem::path& path, bool replaces, Job& job)
    : path_(path), replaces_(replaces), job_(job) {
  require_writable(path);
  const std::size_t size = lock_file() ? locked_->readable_size().value_or(0) : 0;
  std::array<char, index_format::kMagic.size()> magic{};
  if (size > 0 && (pread(locked_->number(), magic.data(), magic.size(), 0) < 0 ||
                   !std::ranges::equal(magic, index_format::kMagic))) {
    fail(ErrorCode::unsupported_format,
         "{} is not an index, and is left as it is; name a new file, or an index",
         quote(path.native()));
  }
  if (size == 0 || replaces) {
    stage();
    return;
  }
  existing_ = IndexReader::of_file(*locked_, path);
  existing_->watch_in(job);
  end_ = existing_->bytes();
  if (size > end_) require(ftruncate(output(), static_cast<off_t>(end_)) == 0);  // Of a killed run.
}

IndexWriter::~IndexWriter() {
  if (!has_loose_end_ || existing_ == nullptr) return;
  [[maybe_unused]] const int failed =
      ftruncate(locked_->number(), static_cast<off_t>(existing_->bytes()));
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

void IndexWriter::stage() {
  staged_ = std::make_unique<StagedFile>(path_);
  end_ = sizeof(index_format::Header);
}

/// Searches that have the old file open keep it.
void IndexWriter::rewrite_without(const std::set<std::size_t>& dropped) {
  const MappedFilePtr old = job_.map(*locked_, path_);
  stage();
  for (const IndexReader::Segment& segment : existing_->segments()) {
    job_.checkpoint();
    const Range own{segment.first_entry, segment.first_entry + segment.entries.size()};
    if (existing_->version() == index_format::kVersion &&
        dropped.lower_bound(own.begin) == dropped.lower_bound(own.end)) {
      add(segment.bytes);
      continue;
    }
    std::vector<NewEntry> kept;
    for (std::size_t entry = own.begin; entry < own.end; ++entry) {
      if (!dropped.contains(entry)) kept.emplace_back(*existing_, entry);
    }
    if (!kept.empty()) add(encode_segment(kept));
  }
  add(old->bytes().substr(existing_->bytes()));
  job_.require_whole_files();
}

std::shared_ptr<const IndexReader> IndexWriter::commit(const std::set<std::size_t>& dropped) {
  if (existing_ != nullptr && !has_loose_end_ && dropped.empty()) return nullptr;
  if (existing_ != nullptr && (!dropped.empty() || existing_->version() < index_format::kVersion))
    rewrite_without(dropped);
  require(fdatasync(output()) == 0);
  job_.report_progress();
  job_.checkpoint();
  if (!staged_) has_loose_end_ = false;
  write_at(0, encode_header(end_));
  require(fdatasync(output()) == 0);
  if (!staged_) return nullptr;
  if (replaces_ || locked_->is_open()) {
    staged_->publish();
    has_loose_end_ = false;  // The old file may still be mapped.
    return nullptr;
  }
  return staged_->publish_if_absent()
             ? nullptr
             : IndexReader::of_file(staged_->descriptor(), staged_->path());
}

}  // namespace inspan
