#include "ops/rmsd/samples.h"

#include "structure/synthetic.h"

namespace inspan {

std::vector<Sample> rmsd_samples() {
  const auto sample = [](const char* name, std::vector<Structure> structures, bool all_pairs,
                         bool is_small) {
    return Sample{
        .name = name,
        .arguments = {{"structures", Object(std::move(structures))}, {"all_pairs", all_pairs}},
        .is_small = is_small,
        .absolute_tolerance = 1e-3};
  };
  return {
      sample("series", {synthetic_ensemble(40, 21)}, false, true),
      sample("matrix", {synthetic_ensemble(19, 10)}, true, true),
      sample("two sets", {synthetic_ensemble(3, 15), synthetic_ensemble(20, 15)}, true, true),
      sample("200 frames of 150", {synthetic_ensemble(200, 150)}, true, false),
  };
}

}  // namespace inspan
