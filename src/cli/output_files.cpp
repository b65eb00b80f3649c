#include "cli/output_files.h"

#include <algorithm>

#include "cli/terminal.h"
#include "core/fail.h"
#include "core/files/staging.h"
#include "core/text.h"
#include "image/formats/files.h"
#include "image/pixels.h"
#include "io/npy.h"
#include "report/delimited.h"
#include "report/json.h"
#include "report/record_writer.h"
#include "structure/kinds.h"
#include "terrain/kind.h"
#include "video/formats/video_codecs.h"

namespace inspan {

constexpr std::size_t kMaxShownBesideFile = std::size_t{1} << 20U;

OutputFiles::OutputFiles(const Operation& operation, const OperationArguments& arguments)
    : operation_(operation), trace_(arguments.trace), tracks_(arguments.tracks) {
  for (const auto& [output, file] : arguments.output_files) {
    if (file == "-" && operation.output(output).kind == kBlastTable) {
      if (arguments.json)
        fail(ErrorCode::invalid_argument, "--{} - needs standard output to itself", output);
      printed_ = output;
    } else if (file) {
      pictures_[output] = *file;
    }
  }
  const auto points = arguments.parameters.find("points");
  const bool gives_table = operation.outputs[0].kind == Output::Kind::table &&
                           (points == arguments.parameters.end() || points->second);
  if (arguments.out) place_main(*arguments.out, gives_table);
  if (tracks_ == "-") {
    if (arguments.json || arguments.json_lines) {
      fail(ErrorCode::invalid_argument, "--tracks - needs standard output to itself");
    }
    tracks_.reset();
  } else if (tracks_ && !RecordWriter::knows(extension_of(*tracks_))) {
    fail(ErrorCode::invalid_argument,
         "cannot write {}: the extension for --tracks must be .json, .jsonl, .csv or .tsv",
         quote(*tracks_));
  }
  for (const Typed& file : {main_, trace_, tracks_}) {
    if (file) require_writable(*file);
  }
}

void OutputFiles::place_beside(const std::string& output, const std::string& file) {
  if (pictures_.try_emplace(output, file).second) return;
  fail(ErrorCode::invalid_argument, "{0} would be the {1}, which --{1} names already", quote(file),
       output);
}

void OutputFiles::place_main(const std::string& file, bool gives_table) {
  const std::string extension = extension_of(file);
  const auto first_output_of = [&](const DataKind& kind) {
    return std::ranges::find(operation_.outputs, KindOf<Output::Kind>(kind), &Output::kind);
  };
  const auto terrain = first_output_of(kTerrain);
  const bool is_grid = extension.starts_with(".tif") || (extension == ".npy" && !gives_table);
  if (terrain != operation_.outputs.end() && is_grid) return place_beside(terrain->name, file);
  // Points go with their attributes, which no table of numbers holds.
  const auto has = [&](const char* output) {
    return std::ranges::count(operation_.outputs, output, &Output::name) > 0;
  };
  const bool is_layer = extension == ".gpkg" || extension == ".geojson";
  const bool is_table = gives_table && (extension == ".csv" || extension == ".tsv") &&
                        !pictures_.contains("features");
  if (has("features") && (is_layer || is_table)) return place_beside("features", file);
  if (has("residual") && is_layer) return place_beside("residual", file);
  const bool is_picture =
      is_image_extension(extension) || (operation_.takes_stream() && is_video_extension(extension));
  if (const auto blast = first_output_of(kBlastTable);
      blast != operation_.outputs.end() && extension == ".m8") {
    return place_beside(blast->name, file);
  }
  const auto structure = first_output_of(kStructure);
  if (structure != operation_.outputs.end() &&
      (extension == ".pdb" || extension == ".cif" || extension == ".xtc" || extension == ".dcd")) {
    return place_beside(structure->name, file);
  }
  if (is_picture && !gives_image() && has("picture")) return place_beside("picture", file);
  if (!RecordWriter::knows(extension) && extension != ".npy" &&
      !((gives_value() || gives_image()) && is_picture)) {
    fail(ErrorCode::invalid_argument,
         "cannot write {}: the extension for --out must be .json, .jsonl, .csv, .tsv, .npy or an "
         "image's",
         quote(file));
  }
  main_ = file;
}

void OutputFiles::require_separate_from(const CallArguments& call) const {
  std::vector<std::filesystem::path> own;
  for (const Typed& file : {main_, trace_, tracks_}) {
    if (file) own.emplace_back(*file);
  }
  call.require_separate_files(operation_, std::move(own));
}

std::string OutputFiles::main_result(const Values& outputs, const Result& result,
                                     const Job& job) const {
  const std::string extension = extension_of(main_.value_or(""));
  if (extension.starts_with(".json")) return result_json(operation_, outputs, result) + "\n";
  const Value& main = outputs.at(operation_.outputs[0].name);
  if (const auto* records = std::get_if<std::shared_ptr<const Records>>(&main);
      records != nullptr && extension != ".npy") {
    RecordWriter writer(operation_.outputs[0], extension);
    const std::string rows = writer.add(**records);
    return rows + writer.finish();
  }
  const auto* array = std::get_if<Array>(&main);
  if (array == nullptr)
    fail(ErrorCode::invalid_argument, "nothing was computed for {}", quote(main_.value_or("")));
  if (extension == ".npy") return npy_header(array->dtype(), array->shape());
  if (is_image_extension(extension)) {
    if (!gives_image() && is_deep(*array)) {
      fail(ErrorCode::invalid_argument,
           "an image takes uint8 or bool, not {}; try uint8(clip(rint(...), 0, 255))",
           name_of(array->dtype()));
    }
    return encode_image(*array, extension, noted_colour_profile(job));
  }
  if (gives_image()) return encode_array(*array, main_.value_or(""));
  return delimited_table(operation_, outputs, extension == ".csv" ? ',' : '\t');
}

void OutputFiles::stage_extras(const Values& outputs, const Result& result,
                               StagedOutputs& staged) const {
  if (trace_ && result.run.profile) staged.add_file(*trace_, result.run.profile->chrome_trace());
  if (tracks_) {
    RecordWriter writer(operation_.output("tracks"), extension_of(*tracks_));
    const std::string rows =
        writer.add(*std::get<std::shared_ptr<const Records>>(outputs.at("tracks")));
    staged.add_file(*tracks_, rows + writer.finish());
  }
}

void OutputFiles::write(Values& outputs, const Result& result, StagedOutputs& staged,
                        const Job& job) const {
  stage_extras(outputs, result, staged);
  if (main_) {
    // A .npy file's elements go straight from the array, which may fill much of the memory.
    Value& main_output = outputs.at(operation_.outputs[0].name);
    const std::string main = main_result(outputs, result, job);
    const bool is_npy = extension_of(*main_) == ".npy";
    staged.add_file(*main_, main, StagedFile::Sync::yes,
                    is_npy ? as_text(std::get<Array>(main_output).bytes()) : "");
    const auto* array = std::get_if<Array>(&main_output);
    const std::size_t max_shown = operation_.named_arrays() != nullptr ? 0 : kMaxShownBesideFile;
    if (gives_image() || (gives_value() && array != nullptr && array->ndim() > 0 &&
                          (max_shown == 0 || array->size() > max_shown))) {
      main_output = {};
      for (const Output& output : operation_.outputs) {
        if (gives_value() && output.kind == Output::Kind::table) outputs.at(output.name) = {};
      }
    }
  }
  DeferredInterrupts::check();
}

}  // namespace inspan
