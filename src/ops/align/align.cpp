#include "inspan/align.h"
#include "draw/picture_size.h"
#include "image/kinds.h"
#include "ops/align/picture.h"
#include "ops/catalog.h"
#include "schema/description.h"
#include "structure/alignment/align_tasks.h"
#include "structure/alignment/aligner.h"
#include "structure/kinds.h"
#include "structure/synthetic.h"
#include "structure/whole_molecules.h"

namespace inspan {
namespace {

AlignResult align_chains(const std::vector<Value>& inputs, const AlignParameters& parameters,
                         Job& job) {
  check_picture_size(parameters.picture_size);
  const auto query_frame = static_cast<std::size_t>(parameters.query_model - 1);
  const auto target_frame = static_cast<std::size_t>(parameters.target_model - 1);
  const EnsemblePtr moving =
      made_whole(object_in<Structure>(inputs[0]).source().open(job, query_frame + 1));
  const EnsemblePtr fixed =
      made_whole(object_in<Structure>(inputs[1]).source().open(job, target_frame + 1));
  const Chain query = chain_of(*moving, query_frame, parameters.query_chain);
  const Chain target = chain_of(*fixed, target_frame, parameters.target_chain);
  const Alignment alignment =
      align_best(Trace(query.points), {Trace(target.points)}, {}, Effort::thorough, job)[0]
          .alignment;

  std::vector<std::int32_t> residues;
  std::vector<double> distances;
  for (const auto [own, other] : alignment.pairs) {
    residues.insert(residues.end(), {own, other});
    distances.push_back(length(alignment.motion(query.points[static_cast<std::size_t>(own)]) -
                               target.points[static_cast<std::size_t>(other)]));
  }
  AlignResult result;
  result.alignment = Array::copy(residues, {distances.size(), 2});
  result.distances = Array::copy(distances, {distances.size(), 1});
  result.tm_query = alignment.tm_query;
  result.tm_target = alignment.tm_target;
  result.rmsd = alignment.rmsd;
  result.aligned = std::ssize(alignment.pairs);
  result.identity = alignment.identity(query.sequence, target.sequence);
  result.query_chain = query.name;
  result.query_length = std::ssize(query.points);
  result.target_chain = target.name;
  result.target_length = std::ssize(target.points);
  std::tie(result.query_row, result.target_row) = alignment.rows(query.sequence, target.sequence);
  result.rotation = rotations_of({&alignment.motion, 1}, {});
  result.translation = translations_of({&alignment.motion, 1}, {});
  if (parameters.superposed)
    result.superposed = structure_of(moved(with_frames(moving, {query_frame}), {alignment.motion}));
  if (parameters.picture)
    result.picture = draw_alignment(query, target, alignment, parameters.picture_size);
  return result;
}

/// A chain against a disturbed copy that lacks its first sixth.
Sample sample(const char* name, std::size_t residues, bool is_small) {
  const std::vector<Vector3> chain = synthetic_chain(residues, 7);
  return {name,
          {{"query", Object(structure_of({chain}))},
           {"target",
            Object(structure_of({perturbed(std::span(chain).subspan(residues / 6), 0.3, 1)}))}},
          is_small};
}

std::vector<Sample> align_samples() {
  return {sample("peptide", 12, true), sample("domain", 150, false)};
}

class AlignDescription final : public Description<AlignParameters, AlignResult> {
 public:
  AlignDescription()
      : Description("align", "Align two protein chains by their shapes", align_chains) {
    using P = AlignParameters;
    using R = AlignResult;
    using Kind = Output::Kind;
    input("query", kStructure, "A PDB or mmCIF file, or a .npy file of C-alphas");
    input("target", kStructure, "The same, for the chain that it is laid on");

    setting("query_chain", &P::query_chain, Parameter::Kind::words,
            "The first protein chain unless given");
    setting("target_chain", &P::target_chain, Parameter::Kind::words, "The same for the target");
    number("query_model", &P::query_model, 1, 1e9, "Counted from 1");
    number("target_model", &P::target_model, 1, 1e9, "The same for the target");

    output(&R::alignment, {.name = "alignment",
                           .kind = Kind::table,
                           .help = "The paired residues, counted from 0 along each chain",
                           .columns = {"query", "target"},
                           .dtype = DType::int32});
    output(&R::distances,
           {"distances", Kind::table, "Of each pair when superposed, in angstroms", {"distance"}});
    output(&R::tm_query, {"tm_query", Kind::real, "The TM-score by the query's length"});
    output(&R::tm_target, {"tm_target", Kind::real, "The TM-score by the target's length"});
    output(&R::rmsd, {"rmsd", Kind::real, "The least RMSD of the pairs"});
    output(&R::aligned, {"aligned", Kind::integer, "How many pairs there are"});
    output(&R::identity, {"identity", Kind::real, "The share of them with the same amino acid"});
    output(&R::query_chain, {"query_chain", Kind::text, "The chain that was used"});
    output(&R::query_length, {"query_length", Kind::integer, "Its residues that have a C-alpha"});
    output(&R::target_chain, {"target_chain", Kind::text, "The same for the target"});
    output(&R::target_length, {"target_length", Kind::integer, "The same for the target"});
    output(&R::query_row,
           {"query_row", Kind::sequence, "The query's sequence, with hyphens for gaps"});
    output(&R::target_row, {"target_row", Kind::sequence, "The target's, in step with it"});
    output(&R::rotation, {"rotation", kArray, "R of R p + t, which lays the query on the target"});
    output(&R::translation, {"translation", kArray, "The t of that"});
    output_on_request(&P::superposed, &R::superposed,
                      {"superposed", kStructure, "The query's whole model, so moved"});
    output_on_request(&P::picture, &R::picture, {"picture", kImage, "The two chains, superposed"});
    setting("picture_size", &P::picture_size, Parameter::Kind::size, kPictureSizeHelp);

    kernel(align_kernel());
    layout({"picture"}, DType::uint8, 3);
    layout({"rotation", "distances"}, DType::float64, 2);
    layout({"translation"}, DType::float64, 1);
    layout({"superposed"}, DType::float32, 3);
    limits({"A chain has 3 to 10,000 residues"});
    example({{"query", "@one.pdb"}, {"target", "@other.pdb"}});
    samples(align_samples);
  }
};

}  // namespace

const Operation& align_operation() {
  return described<AlignDescription>().operation();
}

AlignResult align(const Structure& query, const Structure& target,
                  const AlignParameters& parameters, const RunOptions& options) {
  return described<AlignDescription>().call({Object(query), Object(target)}, parameters, options);
}

}  // namespace inspan
