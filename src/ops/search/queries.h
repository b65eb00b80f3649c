#pragma once

#include <variant>

#include "structure/chains.h"

namespace inspan {

struct Query {
  std::string name;
  Chain chain;
  bool has_siblings = false;  ///< Other chains of its file.
};

/// The chains of files, folders and indexes, in order. An index's are read when they are asked for.
class Queries {
 public:
  /// A file in a folder, or among several, that gives no chain is left out with a warning. Throws
  /// if none is left.
  Queries(const std::vector<Structure>& given, const SearchParameters& parameters, Job& job);

  [[nodiscard]] std::size_t size() const { return queries_.size(); }
  /// For any thread.
  [[nodiscard]] Query at(std::size_t place) const;

 private:
  struct Entry {
    StructureIndex index;
    std::size_t number = 0;
  };

  void add_index(const StructureIndex& index, const SearchParameters& parameters, Job& job);
  void add_files(const std::vector<Structure>& given, bool may_skip,
                 const SearchParameters& parameters, Job& job);

  std::vector<std::variant<Query, Entry>> queries_;
  std::string first_failure_;
};

}  // namespace inspan
