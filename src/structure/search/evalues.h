#pragma once

#include <cstdint>
#include <span>
#include <vector>

namespace inspan {

/// What chains of other folds score by chance against one query.
class ChanceScores {
 public:
  /// `lengths` are those of the index's entries.
  ChanceScores(std::size_t query_length, std::span<const std::uint32_t> lengths);

  /// How many entries of other folds are expected to have this mean TM-score or more.
  [[nodiscard]] double evalue(double mean_tm) const;

 private:
  /// Entries of about one length.
  struct Group {
    double entries = 0;
    double location = 0;
    double scale = 0;
  };

  std::vector<Group> groups_;
};

}  // namespace inspan
