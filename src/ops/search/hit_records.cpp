#include "ops/search/hit_records.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/text.h"
#include "image/kinds.h"

namespace inspan {
namespace {

/// One word, which is the same for a chain as a query and as a hit. A spreadsheet runs none.
std::string blast_name(const std::string& name, const std::string& chain, bool has_siblings) {
  std::string word = has_siblings ? fmt::format("{}_{}", name, chain) : name;
  std::ranges::replace_if(word, [](unsigned char letter) { return letter <= ' '; }, '_');
  return word.empty() || word.find_first_of("=+-@#\"") == 0 ? "_" + word : word;
}

}  // namespace

SearchHit describe_hit(const Hit& hit, double evalue, const Query& query,
                       const IndexReader& index) {
  const IndexReader::Label label = index.label(hit.candidate.entry);
  const Chain target = index.chain(hit.candidate.entry);
  const std::vector<std::int32_t> in_query = query.chain.kept_places();
  const std::vector<std::int32_t> in_target = target.kept_places();
  Alignment alignment = hit.alignment;
  for (auto& [own, other] : alignment.pairs) {
    own = in_query[static_cast<std::size_t>(own)];
    other = in_target[static_cast<std::size_t>(other)];
  }
  const auto aligned = static_cast<double>(alignment.pairs.size());
  auto [query_row, target_row] = alignment.rows(query.chain.sequence, target.sequence);
  const Alignment::Pair first = alignment.pairs.empty() ? Alignment::Pair() : alignment.pairs[0];
  const Alignment::Pair last =
      alignment.pairs.empty() ? Alignment::Pair{-1, -1} : alignment.pairs.back();
  // Each residue before the first pair or after the last has a column of its own.
  const auto before =
      static_cast<std::size_t>(first.query) + static_cast<std::size_t>(first.target);
  const std::size_t after = query.chain.points.size() + target.points.size() -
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
          .query_coverage = aligned / static_cast<double>(in_query.size()),
          .target_coverage = aligned / static_cast<double>(in_target.size()),
          .identity = alignment.identity(query.chain.sequence, target.sequence),
          .length = std::ssize(in_target),
          .index_score = hit.candidate.score,
          .file = std::string(label.file),
          .query_row = std::move(query_row),
          .target_row = std::move(target_row),
          .rotation = rotations_of({&alignment.motion, 1}, {}),
          .translation = translations_of({&alignment.motion, 1}, {}),
          .query_start = first.query + 1,
          .target_start = first.target + 1,
          .query = query.name,
          .query_chain = query.chain.name,
          .evalue = evalue,
          .query_end = last.query + 1,
          .target_end = last.target + 1};
}

std::string blast_line(const SearchHit& hit, const Query& query, const IndexReader& index,
                       std::size_t entry) {
  std::int64_t columns = 0;
  std::int64_t gaps = 0;
  std::pair<bool, bool> were_gaps;
  for (std::size_t at = 0; at < hit.query_row.size(); ++at) {
    const char own = hit.query_row[at];
    const char other = hit.target_row[at];
    if (!is_kept(own) || !is_kept(other)) continue;
    const std::pair are_gaps(own == '-', other == '-');
    ++columns;
    gaps += (are_gaps.first || are_gaps.second) && are_gaps != were_gaps ? 1 : 0;
    were_gaps = are_gaps;
  }
  const double same = std::rint(hit.identity * static_cast<double>(hit.aligned));
  const double chance = hit.evalue / static_cast<double>(index.entries());
  return fmt::format("{}\t{}\t{:.3f}\t{}\t{}\t{}\t{}\t{}\t{}\t{}\t{:.3E}\t{:.1f}\n",
                     blast_name(query.name, query.chain.name, query.has_siblings),
                     blast_name(hit.name, hit.chain, index.has_siblings(entry)),
                     same / static_cast<double>(std::max<std::int64_t>(columns, 1)), columns,
                     hit.aligned - static_cast<std::int64_t>(same), gaps, hit.query_start,
                     hit.query_end, hit.target_start, hit.target_end, hit.evalue,
                     std::max(0.0, -std::log2(chance)));
}

Output hits_output() {
  using Kind = Output::Kind;
  return {.name = "hits",
          .kind = Kind::records,
          .help = "Query by query, and for each by the mean of both TM-scores, best first",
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
                     {"target_start", Kind::integer, "The same for target_row"},
                     {"query", Kind::text, "The query's name, as the hit's is made"},
                     {"query_chain", Kind::text, "Its chain"},
                     {"evalue", Kind::real,
                      "How many entries of other folds are expected to score so well"},
                     {"query_end", Kind::integer, "The residue at which query_row ends"},
                     {"target_end", Kind::integer, "The same for target_row"}},
          .record = "SearchHit",
          .shown = {"query", "name", "chain", "evalue", "tm_query", "tm_target", "rmsd", "identity",
                    "query_start", "query_end", "target_start", "target_end"}};
}

Values fields_of(const SearchHit& hit) {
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
          {"target_start", hit.target_start},
          {"query", hit.query},
          {"query_chain", hit.query_chain},
          {"evalue", hit.evalue},
          {"query_end", hit.query_end},
          {"target_end", hit.target_end}};
}

}  // namespace inspan
