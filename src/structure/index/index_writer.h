#pragma once

#include <set>
#include "core/files/staging.h"
#include "core/job.h"
#include "structure/index/index_reader.h"

namespace inspan {

/// Adds segments to an index file. Until `commit`, readers and a later run see it as it was, even
/// if this process is killed. Writers of one file take turns.
class IndexWriter {
 public:
  /// Makes the file if there is none. Throws if it is something else than an index.
  IndexWriter(const std::filesystem::path& path, bool replaces, Job& job);
  IndexWriter(const IndexWriter&) = delete;
  IndexWriter& operator=(const IndexWriter&) = delete;
  ~IndexWriter();

  /// Null for a new index.
  [[nodiscard]] const IndexReader* existing() const { return existing_.get(); }
  void add(std::string_view segments);
  /// Leaves out these entries of the existing index. If another writer has made the file meanwhile,
  /// nothing is changed, and it gives what was added, for a new writer.
  std::shared_ptr<const IndexReader> commit(const std::set<std::size_t>& dropped);

 private:
  bool lock_file();
  void stage();
  void rewrite_without(const std::set<std::size_t>& dropped);
  [[nodiscard]] int output() const { return (staged_ ? staged_->descriptor() : *locked_).number(); }
  void write_at(std::size_t offset, std::string_view bytes) const;
  void require(bool has_worked) const;

  std::filesystem::path path_;
  bool replaces_;
  Job& job_;
  std::unique_ptr<FileDescriptor> locked_;
  std::shared_ptr<const IndexReader> existing_;
  std::unique_ptr<StagedFile> staged_;

  std::size_t end_ = sizeof(index_format::Header);
  bool has_loose_end_ = false;
};

}  // namespace inspan
