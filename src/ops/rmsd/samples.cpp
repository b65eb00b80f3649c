#include "ops/rmsd/samples.h"

#include "structure/synthetic.h"

namespace inspan {

Structure synthetic_ensemble(std::size_t frames, std::size_t atoms) {
  std::vector<std::vector<Vector3>> all;
  all.reserve(frames);
  for (unsigned frame = 0; frame < frames; ++frame) {
    all.push_back(perturbed(synthetic_chain(atoms, frame % 5 == 4 ? frame : 0), 1.5, frame));
  }
  return structure_of(all);
}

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
