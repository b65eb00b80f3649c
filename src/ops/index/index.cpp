#include "core/fail.h"
#include "core/text.h"
#include "ops/catalog.h"
#include "ops/index/index_builder.h"
#include "schema/description.h"
#include "structure/kinds.h"
#include "structure/named_files.h"
#include "structure/synthetic.h"
#include "structure/whole_molecules.h"

namespace inspan {

static Values fields_of(const SkippedFile& skipped) {
  return {{"file", skipped.file}, {"reason", skipped.reason}};
}

namespace {

constexpr std::size_t kFilesAtOnce = 512;

struct FileChains {
  std::vector<NewEntry> entries;
  std::optional<SkippedFile> skipped;
  bool is_from_file = false;
};

FileChains read_chains(const NamedFile& given, std::optional<double> min_plddt,
                       const IndexBuilder& builder, Job& job) {
  const StructureSource& source = given.structure.source();
  FileChains reading;
  try {
    Job part(Job::PartOf{job});
    const index_format::Origin origin = builder.origin_of(source);
    reading.is_from_file = source.is_file ? origin != 0 : !source.file_name.empty();
    const EnsemblePtr ensemble = made_whole(source.open(part, 1));
    std::vector<Chain> chains = chains_of(*ensemble, 0);
    if (min_plddt) mark_low_confidence(chains, *ensemble, *min_plddt, part);
    for (const Chain& chain : chains)
      reading.entries.emplace_back(chain, given.name(), given.file, origin);
  } catch (const Error& error) {
    job.checkpoint();
    if (given.was_named && error.code() == ErrorCode::not_found) throw;
    const std::string_view cause = error.what();
    const std::string opening = quote(given.file) + ": ";
    reading.skipped = {given.file,
                       std::string(cause.substr(cause.starts_with(opening) ? opening.size() : 0))};
  }
  return reading;
}

IndexResult build_index(const std::vector<Value>& inputs, const IndexParameters& parameters,
                        Job& job) {
  IndexBuilder builder(parameters, job);
  const std::vector<NamedFile> sources =
      files_among(object_in<std::vector<Structure>>(inputs[0]), parameters.out, job);
  std::vector<SkippedFile>& skipped = builder.result.skipped;
  job.begin_stage("index", sources.size());
  for (std::size_t first = 0; first < sources.size(); first += kFilesAtOnce) {
    std::vector<FileChains> readings(std::min(kFilesAtOnce, sources.size() - first));
    job.parallel_for(readings.size(), 1, [&](Range one) {
      readings[one.begin] =
          read_chains(sources[first + one.begin], parameters.min_plddt, builder, job);
      job.advance(1);
    });
    for (FileChains& reading : readings) {
      if (reading.skipped) skipped.push_back(std::move(*reading.skipped));
      for (NewEntry& entry : reading.entries) builder.add(std::move(entry), reading.is_from_file);
    }
  }
  if (sources.empty()) fail(ErrorCode::bad_input, "there is no file to index");
  if (skipped.size() == sources.size() && builder.result.entries == 0) {
    fail(ErrorCode::bad_input, "no file has a protein chain; {}: {}", quote(skipped[0].file),
         skipped[0].reason);
  }
  if (!skipped.empty())
    job.warn(fmt::format("{} of {} files were skipped", skipped.size(), sources.size()));
  builder.finish();
  job.note_host_work();
  return std::move(builder.result);
}

std::vector<Sample> index_samples() {
  std::vector<Structure> chains;
  for (unsigned seed = 1; seed <= 5; ++seed)
    chains.push_back(structure_of({synthetic_chain(20 * seed, seed)}));
  return {
      {.name = "five chains", .arguments = {{"structures", Object(chains)}}, .is_cpu_only = true}};
}

class IndexDescription final : public Description<IndexParameters, IndexResult> {
 public:
  IndexDescription() : Description("index", "Index protein chains for search", build_index) {
    using R = IndexResult;
    using Kind = Output::Kind;
    input("structures", kStructures, "PDB or mmCIF files, and folders of them");

    setting("out", &IndexParameters::out, Parameter::Kind::path,
            "The index file; one that exists is added to");
    flag("replace", &IndexParameters::replace, "Make that index anew instead");
    number("min_plddt", &IndexParameters::min_plddt, 0, 100,
           "Leave out the residues of predicted models that have a lower pLDDT, such as 70");

    output(&R::skipped,
           {.name = "skipped",
            .kind = Kind::records,
            .help = "The files that gave no chain",
            .fields = {{"file", Kind::text, "Its path"}, {"reason", Kind::text, "Why"}},
            .record = "SkippedFile"});
    output(&R::entries, {"entries", Kind::integer, "The chains that the index now has"});
    output(&R::added, {"added", Kind::integer, "Those of them that are new"});
    optional_output(&R::index, {"index", Kind::bytes, "Without out: the index itself"});
    output(&R::removed, {"removed", Kind::integer,
                         "The chains taken out, as their files have changed or moved"});
    limits({"A chain has 3 to 10,000 residues"});
    example({{"structures", "@one.pdb"}, {"structures", "@other.pdb"}});
    samples(index_samples);
  }
};

}  // namespace

const Operation& index_operation() {
  return described<IndexDescription>().operation();
}

IndexResult index(const std::vector<Structure>& structures, const IndexParameters& parameters,
                  const RunOptions& options) {
  return described<IndexDescription>().call({Object(structures)}, parameters, options);
}

}  // namespace inspan
