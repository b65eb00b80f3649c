#include <algorithm>

#include "ops/conformance.h"
#include "support/superposition.h"

namespace inspan {

Values cluster_reference(const Values& arguments) {
  const auto frames = frames_of(object_in<std::vector<Structure>>(arguments.at("structures"))[0]);
  const double cutoff = std::get<double>(arguments.at("cutoff"));
  std::vector<std::vector<std::size_t>> neighbours(frames.size());
  for (std::size_t one = 0; one < frames.size(); ++one) {
    for (std::size_t other = 0; other < frames.size(); ++other) {
      if (least_rmsd(frames[one], frames[other]) <= cutoff) neighbours[one].push_back(other);
    }
  }
  std::vector<Values> members(frames.size());
  while (true) {
    const auto most = std::ranges::max_element(neighbours, {}, &std::vector<std::size_t>::size);
    if (most->empty()) return {{"members", records_of(members)}};
    const std::int64_t centre = most - neighbours.begin();
    for (const std::size_t member : std::vector(*most)) {
      members[member] = {
          {"representative", centre},
          {"rmsd", least_rmsd(frames[static_cast<std::size_t>(centre)], frames[member])}};
      neighbours[member].clear();
      for (std::vector<std::size_t>& list : neighbours) std::erase(list, member);
    }
  }
}

}  // namespace inspan
