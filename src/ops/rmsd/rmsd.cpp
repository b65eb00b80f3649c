#include "core/fail.h"
#include "core/text.h"
#include "draw/picture_size.h"
#include "image/kinds.h"
#include "ops/catalog.h"
#include "ops/rmsd/frame_reader.h"
#include "ops/rmsd/pictures.h"
#include "ops/rmsd/samples.h"
#include "ops/rmsd/tables.h"
#include "schema/description.h"
#include "structure/kinds.h"
#include "structure/rmsd/rmsd_tasks.h"
#include "structure/trajectory_description.h"
#include "structure/whole_molecules.h"

namespace inspan {

static Values fields_of(const MeasuredAtom& atom) {
  return {{"index", atom.index},
          {"chain", atom.chain},
          {"segment", atom.segment},
          {"residue_name", atom.residue_name},
          {"residue_number", atom.residue_number},
          {"insertion", atom.insertion},
          {"name", atom.name}};
}

namespace {

using Form = Pairing::Form;

void check_requests(const Pairing& pairing, const RmsdParameters& parameters) {
  if ((parameters.rotations || parameters.translations) && pairing.form == Form::matrix &&
      !parameters.cutoff) {
    fail(ErrorCode::invalid_argument, "a whole matrix has no rotations; give a cutoff or pairs");
  }
  const bool moves_each_once =
      pairing.form != Form::matrix && !parameters.pairs && !parameters.cutoff;
  if ((parameters.superposed && !moves_each_once) ||
      (parameters.rmsf && (!moves_each_once || parameters.paired))) {
    fail(ErrorCode::invalid_argument,
         "{} needs frames that are laid on one reference, without all_pairs, pairs or cutoff",
         parameters.rmsf ? "rmsf" : "superposed");
  }
}

/// Of each atom about its own mean place.
Array fluctuations(const Frames& frames, std::span<const FramePair> pairs,
                   std::span<const RigidTransform> motions, Job& job) {
  const ProfileScope scope(job.profiler(), "rmsf");
  Buffer<double> rmsf(frames.atoms());
  job.parallel_for(frames.atoms(), 64, [&](Range atoms) {
    std::vector<Vector3> sums(atoms.size());
    std::vector<double> squares(atoms.size());
    for (std::size_t pair = 0; pair < pairs.size(); ++pair) {
      const auto [fixed, moving] = pairs[pair];
      const Vector3 shift = motions[pair](frames.centre(moving)) - frames.centre(fixed);
      for (std::size_t at = 0; at < atoms.size(); ++at) {
        const Vector3 away = motions[pair].rotation * frames.offset(moving, atoms.begin + at) +
                             shift - frames.offset(fixed, atoms.begin + at);
        sums[at] += away;
        squares[at] += squared(away);
      }
    }
    const double share = 1 / static_cast<double>(pairs.size());
    for (std::size_t at = 0; at < atoms.size(); ++at) {
      rmsf[atoms.begin + at] =
          std::sqrt(std::max(0.0, squares[at] * share - squared(sums[at] * share)));
    }
  });
  return std::move(rmsf).into_array({frames.atoms()});
}

void add_motions(const Comparison& frames, const Pairing& pairing, const RmsdParameters& parameters,
                 RmsdResult& result, Job& job) {
  const ProfileScope scope(job.profiler(), "rotations");
  std::vector<RigidTransform> motions(pairing.pairs.size());
  job.parallel_for(motions.size(), ceil_div(65536, frames.fitted.atoms()), [&](Range range) {
    for (std::size_t at = range.begin; at < range.end; ++at)
      motions[at] = frames.fitted.fit(pairing.pairs[at]);
  });
  if (parameters.rotations) result.rotations = rotations_of(motions, result.rmsd.shape());
  if (parameters.translations) result.translations = translations_of(motions, result.rmsd.shape());
  if (parameters.rmsf) {
    result.rmsf = fluctuations(frames.measured ? *frames.measured : frames.fitted, pairing.pairs,
                               motions, job);
  }
  if (parameters.superposed) {
    result.superposed = structure_of(moved(pairing.sides.back().ensemble, std::move(motions)));
  }
}

/// Leaves only those in the pairing.
void keep_close_pairs(const Comparison& frames, Pairing& pairing, double cutoff, RmsdResult& result,
                      Job& job) {
  ClosePairs close = pairing.form == Form::matrix
                         ? close_in_matrix(frames, pairing.rows(), pairing.columns(), cutoff, job)
                         : close_in_list(frames, pairing.pairs, cutoff, job);
  pairing.pairs = std::move(close.pairs);
  result.rmsd = Array::copy(close.rmsd, {close.rmsd.size()});
}

bool needs_motions(const RmsdParameters& parameters) {
  return parameters.rotations || parameters.translations || parameters.rmsf ||
         parameters.superposed;
}

void compare_in_memory(const Comparison& frames, Pairing& pairing, const RmsdParameters& parameters,
                       RmsdResult& result, Job& job) {
  if (parameters.cutoff) {
    keep_close_pairs(frames, pairing, *parameters.cutoff, result, job);
  } else if (pairing.form == Form::matrix) {
    job.announce(DType::float32, {pairing.rows().size(), pairing.columns().size()});
    result.rmsd = rmsd_matrix(frames, pairing.rows(), pairing.columns(), job);
  } else if (pairing.form == Form::single) {
    result.rmsd = Array::copy(std::array{frames.rmsd(pairing.pairs[0])}, {});
    job.note_host_work();
  } else {
    result.rmsd = rmsd_of_pairs(frames, pairing.pairs, job).into_array({pairing.pairs.size()});
  }
  if (needs_motions(parameters)) add_motions(frames, pairing, parameters, result, job);
}

RmsdResult compare(const std::vector<Value>& inputs, const RmsdParameters& parameters, Job& job) {
  check_picture_size(parameters.picture_size);
  const Selection selection(parameters.select);
  const std::optional<Selection> measure(parameters.measure);
  Pairing pairing(object_in<std::vector<Structure>>(inputs[0]), parameters, job);
  check_requests(pairing, parameters);
  std::vector<const Selection*> selections = {&selection};
  if (measure) selections.push_back(&*measure);
  for (Pairing::Side& side : pairing.sides)
    side.ensemble =
        parameters.superposed ? made_whole(side.ensemble) : made_whole(side.ensemble, selections);
  FrameReader reader(pairing, selections,
                     parameters.match == "order" ? Matching::order : Matching::identity, job);

  RmsdResult result;
  result.atoms = static_cast<std::int64_t>(reader.fitted_atoms());
  if (measure) result.measured_atoms = static_cast<std::int64_t>(reader.measured_atoms());
  result.frames = static_cast<std::int64_t>(pairing.columns().size());
  if (result.atoms < 3) {
    job.warn(fmt::format("{} has fewer than 3 atoms, which do not fix a rotation",
                         quote(parameters.select)));
  }
  for (const Pairing::Side& side : pairing.sides)
    result.complete = result.complete && side.ensemble->is_complete;

  if ((pairing.form == Form::series || parameters.paired) && !parameters.cutoff &&
      !needs_motions(parameters)) {
    result.rmsd = rmsd_in_batches(reader, pairing, job);
  } else {
    compare_in_memory(reader.read_all(job), pairing, parameters, result, job);
  }

  add_frame_labels(pairing, parameters.cutoff || parameters.pairs, result);
  if (parameters.rmsf) result.rmsf_atoms = atoms_of(reader.measured());
  if (parameters.picture) result.picture = draw_rmsd(result, pairing, parameters.picture_size);
  return result;
}

class RmsdDescription final : public TrajectoryDescription<RmsdParameters, RmsdResult> {
 public:
  RmsdDescription()
      : TrajectoryDescription("rmsd", "Superpose structures, and measure how they differ",
                              compare) {
    using P = RmsdParameters;
    using R = RmsdResult;
    using Kind = Output::Kind;
    input("structures", kStructures,
          "One ensemble or trajectory, two structures, or the parts of a run: PDB, mmCIF, GRO, "
          "XTC, TRR, DCD, NetCDF or .npy");

    setting("select", &P::select, Parameter::Kind::words,
            "The atoms that are superposed, such as 'backbone and chain A'");
    setting("measure", &P::measure, Parameter::Kind::words,
            "The atoms that are then measured, if others");
    topology_parameter();
    number("reference", &P::reference, 0, 1e9,
           "The frame of the first structure that the others are laid on, from 0");
    flag("all_pairs", &P::all_pairs, "Every frame against every frame");
    flag("paired", &P::paired, "Each frame of the first structure against the same of the second");
    setting("pairs", &P::pairs, kPairTable, "Rows of two frame numbers, from 0");
    number("cutoff", &P::cutoff, 0, 1e9,
           "Keep only the pairs within so many angstroms; of all pairs, unless others are named");

    choice("match", &P::match, {"identity", "order"},
           "Pair atoms by their chains, residues and names, or as they come");
    output(&R::rmsd, {"rmsd", Kind::value,
                      "In angstroms: one value, one for each frame or pair, or a matrix"});
    optional_output(&R::indices, {.name = "indices",
                                  .kind = Kind::table,
                                  .help = "With a cutoff or pairs: the frames of each value",
                                  .columns = {"first", "second"},
                                  .dtype = DType::int32});
    output(&R::atoms, {"atoms", Kind::integer, "How many were superposed"});
    optional_output(&R::measured_atoms,
                    {"measured_atoms", Kind::integer, "How many were measured, if others"});
    output(&R::frames, {"frames", Kind::integer, "Of the structure that moves"});
    output(&R::complete, {"complete", Kind::flag, "False if a trajectory is cut short"});
    labelled_output(&P::rotations, &R::rotations, "rotations",
                    "For each value, R of R p + t, which moves the frame", rotation_table);
    labelled_output(&P::translations, &R::translations, "translations", "For each value, t",
                    translation_table);
    labelled_output(&P::rmsf, &R::rmsf, "rmsf",
                    "How far each measured atom strays from its mean place", rmsf_table);
    output_on_request(&P::superposed, &R::superposed,
                      {"superposed", kStructure, "The moved frames, with all their atoms"});
    output_on_request(&P::picture, &R::picture,
                      {"picture", kImage, "A plot, or a matrix's heat map"});

    trajectory_parameters();
    setting("picture_size", &P::picture_size, Parameter::Kind::size, kPictureSizeHelp);
    optional_output(
        &R::frame_numbers,
        whole_table("frame_numbers", "Of a series: the frame of each value", {"frame"}));
    optional_output(
        &R::times,
        {"times", Kind::table, "Its time in picoseconds, if the file has that", {"time_ps"}});
    optional_output(
        &R::pair_times,
        {"pair_times", Kind::table, "The same for indices", {"first_time_ps", "second_time_ps"}});
    optional_output(&R::rmsf_atoms,
                    {.name = "rmsf_atoms",
                     .kind = Kind::records,
                     .help = "With rmsf: the atom of each of its values",
                     .fields = {{"index", Kind::integer, "Its place in a frame, from 0"},
                                {"chain", Kind::text, "Its chain"},
                                {"segment", Kind::text, "Its segment"},
                                {"residue_name", Kind::text, "Such as MET"},
                                {"residue_number", Kind::integer, "As the file has it"},
                                {"insertion", Kind::text, "The residue's insertion code"},
                                {"name", Kind::text, "Such as CA; empty if the atoms have none"}},
                     .record = "MeasuredAtom"});

    kernel(rmsd_kernel());
    layout({"picture"}, DType::uint8, 3);
    layout({"rmsf"}, DType::float64, 1);
    layout({"superposed"}, DType::float32, 3);
    limits({"A frame has at most 50 million atoms", "A cutoff gives at most 10^8 pairs"});
    example({{"structures", "@ensemble.pdb"}, {"all_pairs", "true"}});
    samples(rmsd_samples);
  }

 private:
  /// An array on request, which a CSV or TSV file has beside the labels of its rows.
  void labelled_output(bool RmsdParameters::* asked, Array RmsdResult::* member, const char* name,
                       const char* help, LabelledArray (*label)(const RmsdResult&)) {
    flag(name, asked, help).asks_for_output = true;
    const auto get = [=](const void* from) -> Value {
      const auto& result = *static_cast<const RmsdResult*>(from);
      return (result.*member).shape() == Array().shape() ? Value() : Object(label(result));
    };
    const auto set = [=](void* to, const Value& value) {
      static_cast<RmsdResult*>(to)->*member = object_in<LabelledArray>(value).values;
    };
    Output& added = add_output({name, kLabelledArray, help}, {get, set});
    added.on_request = added.may_be_absent = true;
  }
};

}  // namespace

const Operation& rmsd_operation() {
  return described<RmsdDescription>().operation();
}

RmsdResult rmsd(const std::vector<Structure>& structures, const RmsdParameters& parameters,
                const RunOptions& options) {
  return described<RmsdDescription>().call({Object(structures)}, parameters, options);
}

RmsdResult rmsd(const Structure& ensemble, const RmsdParameters& parameters,
                const RunOptions& options) {
  return rmsd(std::vector{ensemble}, parameters, options);
}

RmsdResult rmsd(const Structure& first, const Structure& second, const RmsdParameters& parameters,
                const RunOptions& options) {
  return rmsd(std::vector{first, second}, parameters, options);
}

}  // namespace inspan
