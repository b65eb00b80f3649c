#include "structure/search/shortlist.h"

#include <algorithm>
#include <bit>

#include "structure/index/terms.h"

namespace inspan {
namespace {

using index_format::Posting;
using index_format::Term;
using Segment = IndexReader::Segment;

struct QueryTerm {
  std::uint32_t term = 0;
  std::vector<std::uint32_t>
      leads;  ///< For each occurrence, the places from it to the query's end.
  float weight = 0;
};

/// log2, but straight between powers of two, which every machine computes alike.
double rough_log(double value) {
  int exponent = 0;
  const double fraction = std::frexp(value, &exponent);
  return exponent + 2 * fraction - 2;
}

/// Calls `take` for each of the query's terms that the segment has.
template <class Terms, class Take>
void for_shared_terms(Terms& query, const Segment& segment, const Take& take) {
  auto stored = segment.terms.begin();
  const auto end = segment.terms.end() - 1;
  for (auto& own : query) {
    stored = std::ranges::lower_bound(stored, end, own.term, {}, &Term::term);
    if (stored != end && stored->term == own.term) take(own, stored[0], stored[1].first_posting);
  }
}

std::vector<QueryTerm> weighted_terms(const IndexReader& index, std::span<const Vector3> query,
                                      std::uint32_t places) {
  std::vector<QueryTerm> terms;
  for (const auto [term, place] : terms_of(query)) {
    if (terms.empty() || terms.back().term != term) terms.push_back({term, {}});
    terms.back().leads.push_back(places - place);
  }
  std::vector<double> entries(kTermCount);
  for (const Segment& segment : index.segments()) {
    for_shared_terms(terms, segment,
                     [&](const QueryTerm& own, const Term& stored, std::uint32_t /*end*/) {
                       entries[own.term] += stored.entries;
                     });
  }
  // Terms that most entries have are two fifths of the votes, and add nothing to enough others.
  const auto is_common = [&](const QueryTerm& own) {
    return entries[own.term] > std::max(1000.0, 0.4 * static_cast<double>(index.entries()));
  };
  if (std::ranges::count_if(terms, std::not_fn(is_common)) >= 100) std::erase_if(terms, is_common);
  for (QueryTerm& own : terms) {
    const double rarity =
        rough_log(1 + 2 * static_cast<double>(index.entries()) / std::max(1.0, entries[own.term]));
    own.weight = static_cast<float>(rarity / std::sqrt(static_cast<double>(own.leads.size())));
  }
  return terms;
}

/// An entry has a count for each band of offsets, two places wide. It scores its best two in a row.
void vote(const IndexReader& index, const Segment& segment, const std::vector<QueryTerm>& terms,
          std::uint32_t places, bool is_checked, Candidate* candidates) {
  static const auto kDamping = [] {
    std::array<float, index_format::kMaxRepeats + 1> weights{};
    for (std::size_t at = 1; at < weights.size(); ++at)
      weights[at] = 1 / std::sqrt(static_cast<float>(at));
    return weights;
  }();
  // With room to spare, so that no posting can reach outside.
  std::vector<std::uint32_t> firsts(index_format::kMaxEntries + 1);
  for (std::size_t at = 0; at < segment.entries.size(); ++at) {
    firsts[at + 1] = firsts[at] +
                     (segment.entries[at].residues / std::uint32_t{kResiduesInPlace} + places) / 2 +
                     2;
  }
  std::vector<float> votes(firsts[segment.entries.size()] + 1024 + places);
  for_shared_terms(terms, segment,
                   [&](const QueryTerm& own, const Term& stored, std::uint32_t end) {
                     const auto term = static_cast<std::size_t>(&stored - segment.terms.data());
                     if (!is_checked) index.require_sound_postings(segment, {term, term + 1});
                     const std::span postings =
                         segment.postings.subspan(stored.first_posting, end - stored.first_posting);
                     // In locals, as the compiler must take any vote for a change of them.
                     const float weight = own.weight;
                     const std::uint32_t* first = firsts.data();
                     float* counts = votes.data();
                     for (const std::uint32_t lead : own.leads) {
                       for (const Posting posting : postings) {
                         counts[first[posting >> 21U] + ((posting >> 10U & 2047U) + lead) / 2] +=
                             weight * kDamping[posting & index_format::kMaxRepeats];
                       }
                     }
                   });
  for (std::size_t at = 0; at < segment.entries.size(); ++at) {
    float best = 0;
    for (std::size_t band = firsts[at] + 1; band < firsts[at + 1]; ++band) {
      best = std::max(best, votes[band - 1] + votes[band]);
    }
    candidates[at] = {segment.first_entry + at, best};
  }
}

}  // namespace

Prefilter::Prefilter(const IndexReader& index, std::size_t queries, Job& job)
    : index_(index),
      lengths_(index.entries()),
      // A small index is checked whole, so that its damage shows whatever the query.
      is_checked_(queries > 4 || index.bytes() <= 32 * kMebibyte) {
  index.watch_in(job);
  job.parallel_for(index.segments().size(), 1, [&](Range one) {
    const Segment& segment = index.segments()[one.begin];
    if (is_checked_) index.require_sound_postings(segment, {0, segment.terms.size() - 1});
    std::ranges::transform(segment.entries, &lengths_[segment.first_entry], [&](const auto& entry) {
      return static_cast<std::uint32_t>(std::max(
          count_kept(segment.letters.substr(entry.first_residue, entry.residues)), kShortestChain));
    });
  });
}

std::vector<Candidate> Prefilter::scores(std::span<const Vector3> query, Job& job) const {
  const ProfileScope scope(job.profiler(), "shortlist");
  const auto places = static_cast<std::uint32_t>(query.size() / kResiduesInPlace);
  const std::vector<QueryTerm> terms = weighted_terms(index_, query, places);
  std::vector<Candidate> candidates(index_.entries());
  job.parallel_for(index_.segments().size(), 1, [&](Range range) {
    const Segment& segment = index_.segments()[range.begin];
    vote(index_, segment, terms, places, is_checked_, &candidates[segment.first_entry]);
  });
  // A long chain gets more votes by chance.
  for (auto& [entry, score] : candidates) score /= std::sqrt(static_cast<float>(lengths_[entry]));
  return candidates;
}

std::vector<Candidate> shortlist(std::vector<Candidate> candidates, std::size_t count) {
  count = std::min(count, candidates.size());
  std::ranges::partial_sort(candidates, candidates.begin() + static_cast<std::ptrdiff_t>(count), {},
                            [](const Candidate& one) { return std::pair(-one.score, one.entry); });
  candidates.resize(count);
  return candidates;
}

}  // namespace inspan
