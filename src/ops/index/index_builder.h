#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "structure/index/index_writer.h"
#include "structure/index/segment.h"

namespace inspan {

/// Gathers entries into segments. It leaves out those that the index has already, and takes out
/// those whose file no longer holds them.
class IndexBuilder {
 public:
  IndexBuilder(const IndexParameters& parameters, Job& job);

  /// For any thread.
  [[nodiscard]] index_format::Origin origin_of(const StructureSource& source) const;
  /// `is_from_file`: whether the entry's file has a name, under which it may have been indexed
  /// before.
  void add(NewEntry entry, bool is_from_file);
  void finish();

  IndexResult result;

 private:
  void flush();
  [[nodiscard]] std::set<std::size_t> outdated() const;

  const IndexParameters& parameters_;
  Job& job_;
  std::filesystem::path folder_;  // Of the index.
  std::optional<IndexWriter> writer_;
  const IndexReader* existing_ = nullptr;
  std::string segments_;
  struct Known {
    std::size_t entry = 0;
    bool is_given = false;  ///< By a file of this run.
  };
  /// The existing entries by checksum, name and chain.
  std::map<std::tuple<std::uint32_t, std::string_view, std::string_view>, Known> known_;
  std::set<std::size_t> moved_;
  std::multimap<std::string, index_format::Origin> files_read_;
  std::vector<NewEntry> waiting_;
  std::size_t residues_ = 0;
};

}  // namespace inspan
