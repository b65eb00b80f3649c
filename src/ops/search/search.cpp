#include <algorithm>
#include <atomic>

#include "core/fail.h"
#include "core/system/cpu.h"
#include "draw/picture_size.h"
#include "image/kinds.h"
#include "ops/catalog.h"
#include "ops/search/hit_records.h"
#include "ops/search/picture.h"
#include "ops/search/samples.h"
#include "schema/description.h"
#include "structure/kinds.h"
#include "structure/search/evalues.h"

namespace inspan {
namespace {

std::size_t least_shortlist(const SearchParameters& parameters) {
  return static_cast<std::size_t>(2 * std::max<std::int64_t>(parameters.top, 100));
}

/// By default a twentieth of the index, within bounds that keep a search near a second.
std::vector<Candidate> candidates_for(std::span<const Vector3> query, const Prefilter& prefilter,
                                      const SearchParameters& parameters, Job& job) {
  constexpr std::size_t kMaxCandidates = 4000;
  constexpr std::size_t kMaxResiduePairs = 500'000'000;
  std::vector<Candidate> all = prefilter.scores(query, job);
  if (parameters.shortlist)
    return shortlist(std::move(all), static_cast<std::size_t>(*parameters.shortlist));
  const std::size_t least = least_shortlist(parameters);
  const std::size_t most = std::max(least, std::min(all.size() / 20, kMaxCandidates));
  std::vector<Candidate> candidates = shortlist(std::move(all), most);
  std::size_t count = 0;
  for (std::size_t pairs = 0;
       count < candidates.size() && (count < least || pairs < kMaxResiduePairs); ++count) {
    pairs += query.size() * prefilter.lengths()[candidates[count].entry];
  }
  candidates.resize(count);
  return candidates;
}

struct QueryHits {
  std::vector<SearchHit> hits;
  std::string blast;
  std::size_t shortlisted = 0;

  /// About what they take here, and again as a front end's result.
  [[nodiscard]] std::size_t bytes() const {
    std::size_t sum = 0;
    for (const SearchHit& hit : hits) sum += 2 * (1024 + 2 * hit.query_row.size());
    return sum;
  }
};

QueryHits search_for(const Query& query, const Prefilter& prefilter,
                     const SearchParameters& parameters, Job& job) {
  const IndexReader& index = prefilter.index();
  const std::vector<Vector3> points = query.chain.kept_points();
  const Trace trace(points);
  const Wanted wanted{static_cast<std::size_t>(parameters.top)};
  std::vector<Candidate> candidates = candidates_for(points, prefilter, parameters, job);
  QueryHits found{{}, {}, candidates.size()};
  const bool screens = !parameters.shortlist && candidates.size() > least_shortlist(parameters);
  std::vector<Hit> hits =
      best_hits(trace, index, candidates, wanted, screens ? Effort::screening : Effort::quick, job);
  if (parameters.thorough) {
    candidates.clear();
    for (const Hit& hit : hits) candidates.push_back(hit.candidate);
    hits = best_hits(trace, index, candidates, wanted, Effort::thorough, job);
  }
  const ChanceScores chance(points.size(), prefilter.lengths());
  for (const Hit& hit : hits) {
    const double evalue = chance.evalue(hit.alignment.mean_tm());
    if (hit.alignment.tm_query < parameters.min_tm ||
        evalue > parameters.max_evalue.value_or(evalue))
      continue;
    found.hits.push_back(describe_hit(hit, evalue, query, index));
    if (parameters.blast)
      found.blast += blast_line(found.hits.back(), query, index, hit.candidate.entry);
  }
  return found;
}

SearchResult find_hits(const std::vector<Value>& inputs, const SearchParameters& parameters,
                       Job& job) {
  check_picture_size(parameters.picture_size);
  const IndexReader& index = object_in<StructureIndex>(inputs[1]).reader();
  const Queries queries(object_in<std::vector<Structure>>(inputs[0]), parameters, job);
  if (parameters.picture && queries.size() > 1)
    fail(ErrorCode::invalid_argument, "a picture shows one query, and there are {}",
         queries.size());
  const Prefilter prefilter(index, queries.size(), job);
  std::vector<QueryHits> found(queries.size());
  std::atomic<std::size_t> bytes = 0;
  job.begin_stage("search", queries.size());
  for_each_query(queries.size(), job, [&](std::size_t at, Job& own) {
    found[at] = search_for(queries.at(at), prefilter, parameters, own);
    // Refused as soon as a fair sample shows that they will not fit.
    const std::size_t limit = physical_memory_bytes() / 2;
    const std::size_t taken = bytes += found[at].bytes();
    if (taken > limit || (at >= 256 && taken / (at + 1) * queries.size() > 2 * limit)) {
      fail(ErrorCode::too_large,
           "the hits of {} queries need more than half of the memory; set max_evalue, or lower top",
           queries.size());
    }
    job.advance(1);
  });

  SearchResult result;
  result.entries = static_cast<std::int64_t>(index.entries());
  result.queries = static_cast<std::int64_t>(queries.size());
  const auto [name, first, has_siblings] = queries.at(0);
  result.query_chain = first.name;
  result.query_length = std::ssize(first.kept_places());
  std::string blast;
  for (QueryHits& own : found) {
    result.shortlisted += static_cast<std::int64_t>(own.shortlisted);
    for (SearchHit& hit : std::exchange(own.hits, {})) result.hits.push_back(std::move(hit));
    blast += own.blast;
  }
  if (parameters.blast) result.blast = std::move(blast);
  if (parameters.picture) {
    result.picture =
        draw_hits(result.hits, has_siblings ? fmt::format("{} {}", name, first.name) : name,
                  first.points.size(), parameters.picture_size);
  }
  return result;
}

class SearchDescription final : public Description<SearchParameters, SearchResult> {
 public:
  SearchDescription()
      : Description("search", "Find the chains in an index that are most like a protein",
                    find_hits) {
    using P = SearchParameters;
    using R = SearchResult;
    using Kind = Output::Kind;
    input("query", kStructures,
          "PDB or mmCIF files, .npy files of C-alphas, folders of them, or an index");
    input("index", kStructureIndex, "What the operation index made");

    number("top", &P::top, 1, 1e6, "The most hits of a query");
    setting("chain", &P::chain, Parameter::Kind::words,
            "Of a query's file, or * for all; its first protein chain unless given");
    number("min_tm", &P::min_tm, 0, 1, "Leave out hits with a lower tm_query");
    number("shortlist", &P::shortlist, 1, 1e9, "How many of the index's best entries are aligned");
    flag("thorough", &P::thorough, "Align the hits again as align would");

    output(&R::hits, hits_output());
    output(&R::entries, {"entries", Kind::integer, "The chains in the index"});
    output(&R::shortlisted,
           {"shortlisted", Kind::integer, "Those that were aligned, over all queries"});
    output(&R::query_chain, {"query_chain", Kind::text, "The chain of the first query"});
    output(&R::query_length, {"query_length", Kind::integer, "Its residues that have a C-alpha"});
    output_on_request(&P::picture, &R::picture,
                      {"picture", kImage, "The parts of the query that the best hits cover"});

    number("max_evalue", &P::max_evalue, 0, 1e12, "Leave out hits with a higher E-value");
    number("min_plddt", &P::min_plddt, 0, 100,
           "Leave out a predicted query's residues with a lower pLDDT, such as 70");
    setting("picture_size", &P::picture_size, Parameter::Kind::size, kPictureSizeHelp);
    output(&R::queries, {"queries", Kind::integer, "How many chains were searched with"});
    output_on_request(
        &P::blast, &R::blast,
        {"blast", kBlastTable, "The hits in BLAST's twelve columns; - prints only these"});
    layout({"picture"}, DType::uint8, 3);
    limits({"A chain has 3 to 10,000 residues", "The hits take at most half of the memory"});
    example({{"query", "@one.pdb"}, {"index", "@chains.index"}, {"top", "10"}});
    samples(search_samples);
  }
};

}  // namespace

const Operation& search_operation() {
  return described<SearchDescription>().operation();
}

SearchResult search(const std::vector<Structure>& queries, const StructureIndex& index,
                    const SearchParameters& parameters, const RunOptions& options) {
  return described<SearchDescription>().call({Object(queries), Object(index)}, parameters, options);
}

SearchResult search(const Structure& query, const StructureIndex& index,
                    const SearchParameters& parameters, const RunOptions& options) {
  return search(std::vector{query}, index, parameters, options);
}

SearchResult search(const StructureIndex& queries, const StructureIndex& index,
                    const SearchParameters& parameters, const RunOptions& options) {
  return search(structure_of(queries), index, parameters, options);
}

}  // namespace inspan
