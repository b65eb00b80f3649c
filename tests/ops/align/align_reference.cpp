// Each sample's target is the query's last residues, moved and disturbed a little.

#include "ops/conformance.h"
#include "support/superposition.h"

namespace inspan {

Values align_reference(const Values& arguments) {
  const Points query = frames_of(object_in<Structure>(arguments.at("query")))[0];
  const Points target = frames_of(object_in<Structure>(arguments.at("target")))[0];
  const Points paired(query.end() - std::ssize(target), query.end());
  const auto first = static_cast<std::int32_t>(query.size() - target.size());
  std::vector<std::int32_t> pairs;
  for (std::int32_t at = 0; at < std::ssize(target); ++at)
    pairs.insert(pairs.end(), {first + at, at});
  return {{"alignment", Array::copy(pairs, {target.size(), 2})},
          {"aligned", std::int64_t{std::ssize(target)}},
          {"rmsd", least_rmsd(paired, target)},
          {"tm_query", tm_score(paired, target, query.size())},
          {"tm_target", tm_score(paired, target, target.size())}};
}

}  // namespace inspan
