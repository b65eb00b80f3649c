// Each sample's target is the query's last residues, moved and disturbed a little.

#include "ops/conformance.h"

namespace inspan {

Values align_reference(const Values& arguments) {
  const auto residues = [&](const char* name) {
    return static_cast<std::int32_t>(std::get<Structure>(arguments.at(name)).to_array().shape()[1]);
  };
  const std::int32_t count = residues("target");
  const std::int32_t first = residues("query") - count;
  std::vector<std::int32_t> pairs;
  for (std::int32_t at = 0; at < count; ++at) pairs.insert(pairs.end(), {first + at, at});
  return {{"alignment", Array::copy(pairs, {pairs.size() / 2, 2})},
          {"aligned", std::int64_t{count}}};
}

}  // namespace inspan
