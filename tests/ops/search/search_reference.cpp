#include "ops/conformance.h"
#include "structure/index/index_reader.h"
#include "support/superposition.h"

namespace inspan {

Values index_reference(const Values& arguments) {
  const std::int64_t chains =
      std::ssize(object_in<std::vector<Structure>>(arguments.at("structures")));
  return {{"entries", chains},
          {"added", chains},
          {"removed", std::int64_t{0}},
          {"skipped", records_of({})}};
}

/// The entries are as long as the query, and the best is a close copy, so residues pair in order.
Values search_reference(const Values& arguments) {
  const Points query = frames_of(object_in<std::vector<Structure>>(arguments.at("query"))[0])[0];
  const IndexReader& index = object_in<StructureIndex>(arguments.at("index")).reader();
  Values best = {{"tm_query", 0.0}};
  for (std::size_t entry = 0; entry < index.entries(); ++entry) {
    Points target;
    for (const auto& [x, y, z] : index.chain(entry).points) target.emplace_back(x, y, z);
    const double score = tm_score(query, target, query.size());
    if (score <= std::get<double>(best["tm_query"])) continue;
    best = {{"name", std::string(index.label(entry).name)},
            {"tm_query", score},
            {"tm_target", score},
            {"rmsd", least_rmsd(query, target)},
            {"aligned", std::int64_t{std::ssize(query)}}};
  }
  return {{"hits", records_of({best})}, {"entries", static_cast<std::int64_t>(index.entries())}};
}

}  // namespace inspan
