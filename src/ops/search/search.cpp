#include <algorithm>

#include "image/kinds.h"
#include "ops/catalog.h"
#include "ops/search/picture.h"
#include "ops/search/samples.h"
#include "ops/search/shortlist.h"
#include "schema/description.h"
#include "structure/alignment/aligner.h"
#include "structure/kinds.h"
#include "structure/whole_molecules.h"

namespace inspan {

static Values fields_of(const SearchHit& hit) {
  return {{"name", hit.name},
          {"chain", hit.chain},
          {"tm_query", hit.tm_query},
          {"tm_target", hit.tm_target},
          {"rmsd", hit.rmsd},
          {"aligned", hit.aligned},
          {"query_coverage", hit.query_coverage},
          {"target_coverage", hit.target_coverage},
          {"identity", hit.identity},
          {"length", hit.length},
          {"index_score", hit.index_score},
          {"file", hit.file},
          {"query_row", hit.query_row},
          {"target_row", hit.target_row},
          {"rotation", hit.rotation},
          {"translation", hit.translation},
          {"query_start", hit.query_start},
          {"target_start", hit.target_start}};
}

namespace {

constexpr std::size_t kCandidatesAtOnce = 8192;  // Bounds the memory.

struct Hit {
  Candidate candidate;
  Alignment alignment;
};

std::vector<Hit> best_hits(const Trace& query, const IndexReader& index,
                           std::span<const Candidate> candidates, std::size_t top, Effort effort,
                           Job& job) {
  const std::size_t at_once = effort == Effort::quick ? kCandidatesAtOnce : kCandidatesAtOnce / 32;
  std::vector<Hit> hits;
  for (std::size_t first = 0; first < candidates.size(); first += at_once) {
    std::vector<Trace> targets(std::min(at_once, candidates.size() - first));
    job.parallel_for(targets.size(), 32, [&](Range range) {
      const ProfileScope scope(job.profiler(), "load chains");
      for (std::size_t at = range.begin; at < range.end; ++at) {
        targets[at] = Trace(index.chain(candidates[first + at].entry).points);
      }
    });
    for (auto& [target, alignment] : align_best(query, std::move(targets), top, effort, job)) {
      hits.push_back({candidates[first + target], std::move(alignment)});
    }
    std::ranges::stable_sort(hits, std::greater(),
                             [](const Hit& hit) { return hit.alignment.mean_tm(); });
    hits.resize(std::min(hits.size(), top));
  }
  return hits;
}

/// By default a tenth of the index, within bounds that keep a search near a second.
std::vector<Candidate> candidates_for(const Chain& query, const IndexReader& index,
                                      const SearchParameters& parameters, Job& job) {
  constexpr std::size_t kMaxCandidates = 4000;
  constexpr std::size_t kMaxResiduePairs = 500'000'000;
  if (parameters.shortlist)
    return shortlist(index, query.points, static_cast<std::size_t>(*parameters.shortlist), job);
  const auto least = static_cast<std::size_t>(2 * std::max<std::int64_t>(parameters.top, 100));
  std::vector<Candidate> candidates = shortlist(
      index, query.points, std::max(least, std::min(index.entries() / 10, kMaxCandidates)), job);
  std::size_t count = 0;
  for (std::size_t pairs = 0;
       count < candidates.size() && (count < least || pairs < kMaxResiduePairs); ++count) {
    pairs += query.points.size() * index.label(candidates[count].entry).residues;
  }
  candidates.resize(count);
  return candidates;
}

SearchHit describe(const Hit& hit, const Chain& query, const IndexReader& index) {
  const IndexReader::Label label = index.label(hit.candidate.entry);
  const Chain target = index.chain(hit.candidate.entry);
  const Alignment& alignment = hit.alignment;
  const auto aligned = static_cast<double>(alignment.pairs.size());
  auto [query_row, target_row] = alignment.rows(query.sequence, target.sequence);
  const Alignment::Pair first = alignment.pairs.empty() ? Alignment::Pair() : alignment.pairs[0];
  const Alignment::Pair last =
      alignment.pairs.empty() ? Alignment::Pair{-1, -1} : alignment.pairs.back();
  // Each residue before the first pair or after the last has a column of its own.
  const auto before =
      static_cast<std::size_t>(first.query) + static_cast<std::size_t>(first.target);
  const std::size_t after = query.points.size() + target.points.size() -
                            static_cast<std::size_t>(last.query + 1) -
                            static_cast<std::size_t>(last.target + 1);
  for (std::string* row : {&query_row, &target_row})
    *row = row->substr(before, row->size() - before - after);
  return {.name = std::string(label.name),
          .chain = target.name,
          .tm_query = alignment.tm_query,
          .tm_target = alignment.tm_target,
          .rmsd = alignment.rmsd,
          .aligned = std::ssize(alignment.pairs),
          .query_coverage = aligned / static_cast<double>(query.points.size()),
          .target_coverage = aligned / static_cast<double>(target.points.size()),
          .identity = alignment.identity(query.sequence, target.sequence),
          .length = std::ssize(target.points),
          .index_score = hit.candidate.score,
          .file = std::string(label.file),
          .query_row = std::move(query_row),
          .target_row = std::move(target_row),
          .rotation = rotations_of({&alignment.motion, 1}, {}),
          .translation = translations_of({&alignment.motion, 1}, {}),
          .query_start = first.query + 1,
          .target_start = first.target + 1};
}

SearchResult find_hits(const std::vector<Value>& inputs, const SearchParameters& parameters,
                       Job& job) {
  const IndexReader& index = object_in<StructureIndex>(inputs[1]).reader();
  if (index.pages() != nullptr) job.watch(index.pages());
  const Chain query = chain_of(*made_whole(object_in<Structure>(inputs[0]).source().open(job, 1)),
                               0, parameters.chain);
  const Trace trace(query.points);
  const auto top = static_cast<std::size_t>(parameters.top);
  std::vector<Candidate> candidates = candidates_for(query, index, parameters, job);

  SearchResult result;
  result.entries = static_cast<std::int64_t>(index.entries());
  result.shortlisted = std::ssize(candidates);
  result.query_chain = query.name;
  result.query_length = std::ssize(query.points);
  std::vector<Hit> hits = best_hits(trace, index, candidates, top, Effort::quick, job);
  if (parameters.thorough) {
    candidates.clear();
    for (const Hit& hit : hits) candidates.push_back(hit.candidate);
    hits = best_hits(trace, index, candidates, top, Effort::thorough, job);
  }
  for (const Hit& hit : hits) {
    if (hit.alignment.tm_query >= parameters.min_tm)
      result.hits.push_back(describe(hit, query, index));
  }
  if (parameters.picture) result.picture = draw_hits(result.hits, query.points.size());
  return result;
}

using Kind = Output::Kind;

Output hits_output() {
  return {.name = "hits",
          .kind = Kind::records,
          .help = "By the mean of both TM-scores, best first",
          .fields = {{"name", Kind::text, "The file's name without extensions"},
                     {"chain", Kind::text, "Its chain"},
                     {"tm_query", Kind::real, "The TM-score by the query's length"},
                     {"tm_target", Kind::real, "The TM-score by the hit's length"},
                     {"rmsd", Kind::real, "The least RMSD of the aligned pairs"},
                     {"aligned", Kind::integer, "How many pairs there are"},
                     {"query_coverage", Kind::real, "Their share of the query"},
                     {"target_coverage", Kind::real, "Their share of the hit"},
                     {"identity", Kind::real, "The share of them with the same amino acid"},
                     {"length", Kind::integer, "The hit's residues"},
                     {"index_score", Kind::real, "What put it on the shortlist"},
                     {"file", Kind::text, "Its path when it was indexed"},
                     {"query_row", Kind::sequence,
                      "The query's sequence from its first aligned residue to its last, with "
                      "hyphens for gaps"},
                     {"target_row", Kind::sequence, "The hit's, in step with it"},
                     {"rotation", kArray, "R of R p + t, which lays the query on the hit"},
                     {"translation", kArray, "The t of that"},
                     {"query_start", Kind::integer,
                      "The residue at which query_row begins, from 1 along the chain"},
                     {"target_start", Kind::integer, "The same for target_row"}},
          .record = "SearchHit"};
}

class SearchDescription final : public Description<SearchParameters, SearchResult> {
 public:
  SearchDescription()
      : Description("search", "Find the chains in an index that are most like a protein",
                    find_hits) {
    using P = SearchParameters;
    using R = SearchResult;
    input("query", kStructure, "A PDB or mmCIF file, or a .npy file of C-alphas");
    input("index", kStructureIndex, "What the operation index made");

    number("top", &P::top, 1, 1e6, "The most hits");
    setting("chain", &P::chain, Parameter::Kind::words,
            "Of the query; its first protein chain unless given");
    number("min_tm", &P::min_tm, 0, 1, "Leave out hits with a lower tm_query");
    number("shortlist", &P::shortlist, 1, 1e9, "How many of the index's best entries are aligned");
    flag("thorough", &P::thorough, "Align the hits again as align would");

    output(&R::hits, hits_output());
    output(&R::entries, {"entries", Kind::integer, "The chains in the index"});
    output(&R::shortlisted, {"shortlisted", Kind::integer, "Those that were aligned"});
    output(&R::query_chain, {"query_chain", Kind::text, "The chain that was used"});
    output(&R::query_length, {"query_length", Kind::integer, "Its residues that have a C-alpha"});
    output_on_request(&P::picture, &R::picture,
                      {"picture", kImage, "The parts of the query that the best hits cover"});
    layout({"picture"}, DType::uint8, 3);
    limits({"A chain has 3 to 10,000 residues"});
    example({{"query", "@one.pdb"}, {"index", "@chains.index"}, {"top", "10"}});
    samples(search_samples);
  }
};

}  // namespace

const Operation& search_operation() {
  return described<SearchDescription>().operation();
}

SearchResult search(const Structure& query, const StructureIndex& index,
                    const SearchParameters& parameters, const RunOptions& options) {
  return described<SearchDescription>().call({Object(query), Object(index)}, parameters, options);
}

}  // namespace inspan
