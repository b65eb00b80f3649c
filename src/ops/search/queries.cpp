#include "ops/search/queries.h"

#include "core/fail.h"
#include "structure/index/index_reader.h"
#include "structure/named_files.h"
#include "structure/whole_molecules.h"

namespace inspan {
namespace {

constexpr std::string_view kEveryChain = "*";

std::vector<Query> queries_in(const NamedFile& file, const SearchParameters& parameters, Job& job) {
  const EnsemblePtr ensemble = made_whole(file.structure.source().open(job, 1));
  std::vector<Chain> chains = parameters.chain == kEveryChain
                                  ? chains_of(*ensemble, 0)
                                  : std::vector{chain_of(*ensemble, 0, parameters.chain)};
  const bool has_siblings = count_chains(*ensemble) > 1;
  if (parameters.min_plddt) mark_low_confidence(chains, *ensemble, *parameters.min_plddt, job);
  std::vector<Query> queries;
  queries.reserve(chains.size());
  for (Chain& chain : chains) queries.push_back({file.name(), std::move(chain), has_siblings});
  return queries;
}

}  // namespace

Queries::Queries(const std::vector<Structure>& given, const SearchParameters& parameters,
                 Job& job) {
  std::vector<Structure> files;
  for (const Structure& structure : given) {
    if (const std::optional<StructureIndex> index = structure.source().index()) {
      add_files(std::exchange(files, {}), true, parameters, job);
      add_index(*index, parameters, job);
    } else {
      files.push_back(structure);
    }
  }
  add_files(files, given.size() > 1, parameters, job);
  if (queries_.empty()) {
    fail(ErrorCode::bad_input, "there is no protein chain to search with{}{}",
         first_failure_.empty() ? "" : "; ", first_failure_);
  }
}

void Queries::add_index(const StructureIndex& index, const SearchParameters& parameters, Job& job) {
  if (parameters.min_plddt) {
    fail(ErrorCode::invalid_argument,
         "an index holds no pLDDT; give min_plddt to the operation index, which makes it");
  }
  index.reader().watch_in(job);
  for (std::size_t entry = 0; entry < index.entries(); ++entry) {
    if (!parameters.chain || parameters.chain == kEveryChain ||
        parameters.chain == index.reader().label(entry).chain)
      queries_.emplace_back(Entry{index, entry});
  }
}

void Queries::add_files(const std::vector<Structure>& given, bool may_skip,
                        const SearchParameters& parameters, Job& job) {
  const std::vector<NamedFile> files = files_among(given, {}, job);
  std::vector<std::vector<Query>> found(files.size());
  std::vector<std::string> failures(files.size());
  job.parallel_for(files.size(), 1, [&](Range one) {
    const NamedFile& file = files[one.begin];
    try {
      Job part(Job::PartOf{job});
      found[one.begin] = queries_in(file, parameters, part);
    } catch (const Error& error) {
      job.checkpoint();
      if (file.was_named && (!may_skip || error.code() == ErrorCode::not_found)) throw;
      failures[one.begin] = error.what();
    }
  });
  const auto skipped = std::ranges::count_if(failures, std::not_fn(&std::string::empty));
  if (skipped > 0) job.warn(fmt::format("{} of {} queries were skipped", skipped, files.size()));
  for (std::size_t at = 0; at < files.size(); ++at) {
    for (Query& query : found[at]) queries_.emplace_back(std::move(query));
    if (!failures[at].empty()) job.warn(failures[at]);
    if (first_failure_.empty()) first_failure_ = failures[at];
  }
}

Query Queries::at(std::size_t place) const {
  if (const auto* query = std::get_if<Query>(&queries_[place])) return *query;
  const auto& [index, entry] = std::get<Entry>(queries_[place]);
  const IndexReader& reader = index.reader();
  return {std::string(reader.label(entry).name), reader.chain(entry), reader.has_siblings(entry)};
}

}  // namespace inspan
