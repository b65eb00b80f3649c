#include "ops/search/samples.h"

#include "inspan/search.h"
#include "structure/index/index_format.h"
#include "structure/index/segment.h"
#include "structure/synthetic.h"

namespace inspan {

/// A disturbed copy of the query, among unrelated chains.
std::vector<Sample> search_samples() {
  constexpr std::size_t kResidues = 90;
  const std::vector<Vector3> query = synthetic_chain(kResidues, 7);
  std::vector<NewEntry> entries;
  for (unsigned seed = 1; seed <= 12; ++seed) {
    Job job;
    const Structure structure = structure_of(
        {seed == 8 ? perturbed(query, 0.3, 1) : synthetic_chain(kResidues, 100 + seed)});
    entries.emplace_back(chain_of(*structure.source().open(job), 0, {}), std::to_string(seed), "",
                         0);
  }
  const std::string segment = encode_segment(entries);
  const std::string index = encode_header(sizeof(index_format::Header) + segment.size()) + segment;
  return {{"twelve chains",
           {{"query", Object(std::vector{structure_of({query})})},
            {"index", Object(StructureIndex::from_bytes(index))},
            {"top", std::int64_t{1}}},
           false}};
}

}  // namespace inspan
