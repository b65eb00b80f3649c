#include "ops/cluster/members.h"

#include <algorithm>

#include "core/fail.h"
#include "ops/cluster/chain_clusters.h"
#include "ops/cluster/gromos.h"
#include "ops/cluster/pictures.h"
#include "structure/trajectories.h"
#include "structure/whole_molecules.h"

namespace inspan {
namespace {

constexpr double kUsualCutoff = 2;
constexpr double kUsualTm = 0.5;

/// Numbers the clusters by falling size. `representatives` are places among the members. Gives
/// those of the clusters in order.
std::vector<std::uint32_t> number_clusters(std::span<const std::uint32_t> representatives,
                                           ClusterResult& result) {
  std::vector<std::int64_t> sizes(representatives.size());
  std::vector<std::uint32_t> centres;
  for (std::uint32_t at = 0; at < representatives.size(); ++at) {
    ++sizes[representatives[at]];
    if (representatives[at] == at) centres.push_back(at);
  }
  std::ranges::stable_sort(centres, std::greater(), [&](std::uint32_t at) { return sizes[at]; });
  for (const std::uint32_t at : centres) {
    ClusterMember& centre = result.members[at];
    centre.cluster = std::ssize(result.clusters);
    centre.representative = centre.frame.value_or(at);
    result.clusters.push_back({centre.cluster, sizes[at], centre.representative, centre.time_ps,
                               centre.name, centre.chain});
  }
  for (std::size_t at = 0; at < representatives.size(); ++at) {
    const ClusterMember& centre = result.members[representatives[at]];
    ClusterMember& member = result.members[at];
    member.cluster = centre.cluster;
    member.representative = centre.representative;
    member.representative_name = centre.name;
    member.representative_chain = centre.chain;
  }
  return centres;
}

}  // namespace

ClusterResult cluster_frames(const std::vector<Structure>& structures,
                             const ClusterParameters& parameters, Job& job) {
  if (parameters.min_tm)
    fail(ErrorCode::invalid_argument, "min_tm is for an index; frames are grouped by cutoff");
  const Selection selection(parameters.select);
  const auto choice = TrajectoryChoice::in(parameters);
  if (structures.size() > 1 && !choice.join) {
    fail(
        ErrorCode::invalid_argument,
        "cluster takes one trajectory or index, not {}; set join for the parts of one run, or make "
        "an index of different proteins",
        structures.size());
  }
  const EnsemblePtr wrapped = choice.sliced(choice.open(structures, job).back());
  const EnsemblePtr ensemble = made_whole(wrapped, {&selection});
  ChosenAtoms atoms(*ensemble, selection, {0, ensemble->frames});
  ChosenAtoms::pair_up({&atoms, 1}, Matching::identity, job);
  const Comparison frames{Frames({{atoms, atoms.frames()}}, job), {}};
  const std::vector<std::uint32_t> representatives =
      gromos_representatives(frames, parameters.cutoff.value_or(kUsualCutoff), job);

  ClusterResult result;
  result.atoms = static_cast<std::int64_t>(atoms.count());
  result.complete = ensemble->is_complete;
  result.members.resize(ensemble->frames);
  job.parallel_for(ensemble->frames, 256, [&](Range range) {
    for (std::size_t at = range.begin; at < range.end; ++at) {
      result.members[at] = {
          .frame = ensemble->number(at),
          .time_ps = decimal_time(*ensemble, at),
          .rmsd = frames.rmsd({representatives[at], static_cast<std::uint32_t>(at)})};
    }
  });
  if (std::ranges::any_of(result.members, [](const ClusterMember& one) { return !one.time_ps; })) {
    for (ClusterMember& member : result.members) member.time_ps.reset();
  }
  const std::vector<std::uint32_t> centres = number_clusters(representatives, result);
  if (parameters.representatives) {
    std::vector<RigidTransform> motions;
    motions.reserve(centres.size());
    for (const std::uint32_t centre : centres)
      motions.push_back(frames.fitted.fit({centres[0], centre}));
    result.representatives = structure_of(moved(
        with_frames(made_whole(wrapped), {centres.begin(), centres.end()}), std::move(motions)));
  }
  if (parameters.picture)
    result.picture = draw_timeline(result, *ensemble, parameters.picture_size);
  return result;
}

ClusterResult cluster_chains(const IndexReader& index, const ClusterParameters& parameters,
                             Job& job) {
  const auto choice = TrajectoryChoice::in(parameters);
  if (parameters.cutoff || parameters.representatives || parameters.select != "ca" ||
      choice.topology || choice.subset || choice.leaves_frames_out()) {
    fail(ErrorCode::invalid_argument,
         "an index is grouped by min_tm; cutoff, select, topology, subset, start, stop, stride and "
         "representatives are for frames");
  }
  if (index.entries() == 0) fail(ErrorCode::bad_input, "the index is empty");
  ClusterResult result;
  std::vector<std::uint32_t> representatives;
  for (const ChainLink& link :
       greedy_chain_clusters(index, parameters.min_tm.value_or(kUsualTm), job)) {
    const IndexReader::Label label = index.label(representatives.size());
    representatives.push_back(link.representative);
    result.members.push_back({.name = std::string(label.name),
                              .chain = std::string(label.chain),
                              .tm_member = link.tm_member,
                              .tm_representative = link.tm_representative});
  }
  number_clusters(representatives, result);
  if (parameters.picture) result.picture = draw_sizes(result, parameters.picture_size);
  return result;
}

}  // namespace inspan
