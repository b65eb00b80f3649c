#include "ops/conformance.h"
#include "support/superposition.h"

namespace inspan {

Values rmsd_reference(const Values& arguments) {
  const auto& structures = object_in<std::vector<Structure>>(arguments.at("structures"));
  auto rows = frames_of(structures.front());
  const auto columns = frames_of(structures.back());
  if (!std::get<bool>(arguments.at("all_pairs"))) rows.resize(1);
  std::vector<float> values;
  for (const auto& row : rows) {
    for (const auto& column : columns)
      values.push_back(static_cast<float>(least_rmsd(row, column)));
  }
  const Shape shape = rows.size() == 1 ? Shape{columns.size()} : Shape{rows.size(), columns.size()};
  return {{"rmsd", Array::copy(values, shape)}, {"atoms", std::int64_t{std::ssize(rows[0])}}};
}

}  // namespace inspan
