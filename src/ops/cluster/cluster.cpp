#include "core/fail.h"
#include "core/text.h"
#include "draw/picture_size.h"
#include "image/kinds.h"
#include "ops/catalog.h"
#include "ops/cluster/members.h"
#include "structure/synthetic.h"
#include "structure/trajectory_description.h"

namespace inspan {

template <class Member>
static Value if_present(const std::optional<Member>& member) {
  return AsValue<std::optional<Member>>::get(member);
}

static Values fields_of(const ClusterMember& member) {
  return {{"frame", if_present(member.frame)},
          {"time_ps", if_present(member.time_ps)},
          {"name", if_present(member.name)},
          {"chain", if_present(member.chain)},
          {"cluster", member.cluster},
          {"representative", member.representative},
          {"rmsd", if_present(member.rmsd)},
          {"representative_name", if_present(member.representative_name)},
          {"representative_chain", if_present(member.representative_chain)},
          {"tm_member", if_present(member.tm_member)},
          {"tm_representative", if_present(member.tm_representative)}};
}

static Values fields_of(const Cluster& one) {
  return {{"cluster", one.cluster},
          {"size", one.size},
          {"representative", one.representative},
          {"time_ps", if_present(one.time_ps)},
          {"name", if_present(one.name)},
          {"chain", if_present(one.chain)}};
}

namespace {

ClusterResult find_clusters(const std::vector<Value>& inputs, const ClusterParameters& parameters,
                            Job& job) {
  check_picture_size(parameters.picture_size);
  const auto& structures = object_in<std::vector<Structure>>(inputs[0]);
  if (structures.size() == 1) {
    const StructureSource& source = structures[0].source();
    if (const std::optional<StructureIndex> index = source.index())
      return cluster_chains(index->reader(), parameters, job);
    if (source.members(job)) {
      fail(ErrorCode::invalid_argument, "{} is a folder; make an index of it, and cluster that",
           quote(source.file_name));
    }
  }
  return cluster_frames(structures, parameters, job);
}

std::vector<Sample> cluster_samples() {
  const auto sample = [](const char* name, std::size_t frames, bool is_small) {
    return Sample{.name = name,
                  .arguments = {{"structures", Object(std::vector{synthetic_ensemble(frames, 12)})},
                                {"cutoff", 1.7}},
                  .is_small = is_small,
                  .absolute_tolerance = 1e-5};
  };
  return {sample("20 frames", 20, true), sample("200 frames", 200, false)};
}

Output optional_field(const char* name, Output::Kind kind, const char* help) {
  return {.name = name, .kind = kind, .help = help, .may_be_absent = true};
}

class ClusterDescription final : public TrajectoryDescription<ClusterParameters, ClusterResult> {
 public:
  ClusterDescription()
      : TrajectoryDescription("cluster",
                              "Group a trajectory's frames, or an index's chains, by shape",
                              find_clusters) {
    using P = ClusterParameters;
    using R = ClusterResult;
    using Kind = Output::Kind;
    input("structures", kStructures, "A trajectory or ensemble, the parts of a run, or an index");

    number("cutoff", &P::cutoff, 0, 1e9,
           "Frames: the largest RMSD from a representative, in angstroms; 2 unless given");
    setting("select", &P::select, Parameter::Kind::words, "Frames: the atoms that are compared");
    topology_parameter();
    trajectory_parameters();
    number("min_tm", &P::min_tm, 0.3, 1,
           "Index: the least TM-score with a representative, by both lengths; 0.5 unless given");

    const Output number_field = {"cluster", Kind::integer, "From 0, the largest first"};
    const Output representative = {
        "representative", Kind::integer,
        "The cluster's central frame, or the place of its longest chain among the members"};
    output(
        &R::members,
        {.name = "members",
         .kind = Kind::records,
         .help = "Each frame or chain, in the order of the input",
         .fields = {optional_field("frame", Kind::integer, "A frame's number, from 0"),
                    optional_field("time_ps", Kind::real, "Its time, if the file has that"),
                    optional_field("name", Kind::text, "A chain's name in the index"),
                    optional_field("chain", Kind::text, "Its letter"), number_field, representative,
                    optional_field("rmsd", Kind::real, "Of a frame from its representative"),
                    optional_field("representative_name", Kind::text, "For a chain"),
                    optional_field("representative_chain", Kind::text, "Its letter"),
                    optional_field("tm_member", Kind::real,
                                   "Their TM-score by the member's length"),
                    optional_field("tm_representative", Kind::real, "And by the representative's")},
         .record = "ClusterMember"});
    output(&R::clusters, {.name = "clusters",
                          .kind = Kind::records,
                          .help = "The largest first",
                          .fields = {number_field,
                                     {"size", Kind::integer, "Its members"},
                                     representative,
                                     optional_field("time_ps", Kind::real, "Of that frame"),
                                     optional_field("name", Kind::text, "Of that chain"),
                                     optional_field("chain", Kind::text, "Its letter")},
                          .record = "Cluster"});
    optional_output(&R::atoms, {"atoms", Kind::integer, "How many of a frame were compared"});
    output(&R::complete, {"complete", Kind::flag, "False if a trajectory is cut short"});
    output_on_request(&P::representatives, &R::representatives,
                      {"representatives", kStructure,
                       "Each cluster's central frame with all its atoms, laid on the first"});
    output_on_request(&P::picture, &R::picture,
                      {"picture", kImage, "The clusters over time, or their sizes"});
    setting("picture_size", &P::picture_size, Parameter::Kind::size, kPictureSizeHelp);

    layout({"picture"}, DType::uint8, 3);
    layout({"representatives"}, DType::float32, 3);
    limits({"The selected atoms of all frames take at most half of the memory"});
    example({{"structures", "@ensemble.pdb"}, {"cutoff", "1.5"}});
    samples(cluster_samples);
  }
};

}  // namespace

const Operation& cluster_operation() {
  return described<ClusterDescription>().operation();
}

ClusterResult cluster(const std::vector<Structure>& parts, const ClusterParameters& parameters,
                      const RunOptions& options) {
  return described<ClusterDescription>().call({Object(parts)}, parameters, options);
}

ClusterResult cluster(const Structure& trajectory, const ClusterParameters& parameters,
                      const RunOptions& options) {
  return cluster(std::vector{trajectory}, parameters, options);
}

ClusterResult cluster(const StructureIndex& index, const ClusterParameters& parameters,
                      const RunOptions& options) {
  return cluster(structure_of(index), parameters, options);
}

}  // namespace inspan
