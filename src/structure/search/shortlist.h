#pragma once

#include "core/job.h"
#include "structure/index/index_reader.h"

namespace inspan {

struct Candidate {
  std::size_t entry = 0;
  float score = 0;
};

/// Finds the entries that are worth aligning. Any thread may use it.
class Prefilter {
 public:
  /// The index must outlive it. `queries` is about how many there will be.
  Prefilter(const IndexReader& index, std::size_t queries, Job& job);

  [[nodiscard]] const IndexReader& index() const { return index_; }
  /// Of each entry, the residues that are not left out.
  [[nodiscard]] std::span<const std::uint32_t> lengths() const { return lengths_; }

  /// Every entry in order, scored by the terms that it shares with the query at a steady offset
  /// along the chain. Rare terms weigh more, and those that a chain repeats less.
  [[nodiscard]] std::vector<Candidate> scores(std::span<const Vector3> query, Job& job) const;

 private:
  const IndexReader& index_;
  std::vector<std::uint32_t> lengths_;
  bool is_checked_;  // Else each query checks the postings that it reads.
};

/// The best, best first.
std::vector<Candidate> shortlist(std::vector<Candidate> candidates, std::size_t count);

}  // namespace inspan
