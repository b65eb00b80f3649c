#pragma once

#include <cstdint>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "inspan/array.h"
#include "inspan/box.h"
#include "inspan/run.h"
#include "inspan/structure.h"

namespace inspan {

class IndexReader;

/// An index as it was when it was opened. Copies share it; any thread may search it.
class INSPAN_API StructureIndex {
 public:
  /// Maps the file, or the shards in a folder that Spark wrote. Throws if it is no index, or
  /// damaged.
  static StructureIndex open(const std::filesystem::path& path);
  static StructureIndex from_bytes(std::string contents);

  [[nodiscard]] std::size_t entries() const;

  /// Internal.
  explicit StructureIndex(std::shared_ptr<const IndexReader> reader) : reader_(std::move(reader)) {}
  [[nodiscard]] const IndexReader& reader() const { return *reader_; }

 private:
  std::shared_ptr<const IndexReader> reader_;
};

/// docs/reference.md gives each field's meaning and range.
struct IndexParameters {
  std::optional<std::string> out{};
  bool replace = false;
  std::optional<double> min_plddt{};
};

struct SkippedFile {
  std::string file;
  std::string reason;
};

struct IndexResult : Result {
  std::vector<SkippedFile> skipped;
  std::int64_t entries = 0;
  std::int64_t added = 0;
  std::optional<std::string> index;  ///< The file's bytes, if there is no `out`.
  std::int64_t removed = 0;
};

/// Makes an index of every protein chain in the files and folders, or adds them to one.
INSPAN_API IndexResult index(const std::vector<Structure>& structures,
                             const IndexParameters& parameters = {},
                             const RunOptions& options = {});

struct SearchParameters {
  std::int64_t top = 100;
  std::optional<std::string> chain{};
  double min_tm = 0;
  std::optional<std::int64_t> shortlist{};
  bool thorough = false;

  bool picture = false;  ///< Asks for the output of the same name.

  std::optional<double> max_evalue{};
  std::optional<double> min_plddt{};
  std::optional<Size> picture_size{};
  bool blast = false;  ///< Asks for the output of the same name.
};

struct SearchHit {
  std::string name;
  std::string chain;
  double tm_query = 0;
  double tm_target = 0;
  double rmsd = 0;
  std::int64_t aligned = 0;
  double query_coverage = 0;
  double target_coverage = 0;
  double identity = 0;
  std::int64_t length = 0;
  double index_score = 0;
  std::string file;
  std::string query_row;
  std::string target_row;
  Array rotation;  ///< float64, 3 x 3: rotation p + translation lays the query on the hit.
  Array translation;
  /// Where the rows begin, from 1 along each chain.
  std::int64_t query_start = 0;
  std::int64_t target_start = 0;
  std::string query;
  std::string query_chain;
  double evalue = 0;
  std::int64_t query_end = 0;
  std::int64_t target_end = 0;
};

struct SearchResult : Result {
  std::vector<SearchHit> hits;  ///< Query by query, best first.
  std::int64_t entries = 0;
  std::int64_t shortlisted = 0;
  std::string query_chain;
  std::int64_t query_length = 0;
  Array picture;
  std::int64_t queries = 0;
  std::optional<std::string> blast;
};

/// Finds the chains that are most like the query. The result is the same on every device, split
/// and thread count.
INSPAN_API SearchResult search(const Structure& query, const StructureIndex& index,
                               const SearchParameters& parameters = {},
                               const RunOptions& options = {});
/// Each gets the hits that it would alone. They may be folders.
INSPAN_API SearchResult search(const std::vector<Structure>& queries, const StructureIndex& index,
                               const SearchParameters& parameters = {},
                               const RunOptions& options = {});
/// With every entry of `queries`. The same index twice gives all against all.
INSPAN_API SearchResult search(const StructureIndex& queries, const StructureIndex& index,
                               const SearchParameters& parameters = {},
                               const RunOptions& options = {});

}  // namespace inspan
