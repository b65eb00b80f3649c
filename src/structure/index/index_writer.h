#pragma once

#include "core/files/staging.h"
#include "core/job.h"
#include "structure/index/index_reader.h"

namespace inspan {

/// Adds segments to an index file. Until `commit`, readers and a later run see it as it was, even
/// if this process is killed. Writers of one file take turns.
class IndexWriter {
 public:
  /// Makes the file if there is none. Throws if it is something else, unless it is to be replaced.
  IndexWriter(const std::filesystem::path& path, bool replaces, Job& job);
  IndexWriter(const IndexWriter&) = delete;
  IndexWriter& operator=(const IndexWriter&) = delete;
  ~IndexWriter();

  /// Null for a new index.
  [[nodiscard]] const IndexReader* existing() const { return existing_.get(); }
  void add(std::string_view segments);
  void commit();

 private:
  bool lock_file();
  void publish_new();
  [[nodiscard]] int output() const { return (staged_ ? *fresh_ : *locked_).number(); }
  void write_at(std::size_t offset, std::string_view bytes) const;
  void require(bool has_worked) const;

  std::filesystem::path path_;
  bool replaces_;
  Job& job_;
  std::unique_ptr<FileDescriptor> locked_;
  std::shared_ptr<const IndexReader> existing_;
  std::unique_ptr<StagedFile> staged_;
  std::unique_ptr<FileDescriptor> fresh_;  // Of `staged_`.
  std::size_t end_ = sizeof(index_format::Header);
  bool has_loose_end_ = false;
};

}  // namespace inspan
