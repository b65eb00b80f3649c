#include "structure/kinds.h"

#include <fmt/ranges.h>

#include "core/elements.h"
#include "core/text.h"
#include "image/kinds.h"
#include "schema/operation.h"
#include "structure/formats/files.h"

namespace inspan {

namespace {

Structure structure_from(const Source& source, const LoadContext& context) {
  if (const Array* array = source.array()) return Structure::coordinates(widened(*array));
  if (const auto* path = source.path()) return Structure::file(*path);
  std::string file_name = source.file_name.value_or("");
  const bool is_parameter = context.operation.find_input(source.name) == nullptr;
  if (file_name.empty() && is_parameter) file_name = source.name;
  return structure_of_bytes(source.bytes().view, std::move(file_name));
}

Value load_structures(std::span<const Source> sources, const LoadContext& context) {
  std::vector<Structure> structures;
  for (const Source& source : sources) structures.push_back(structure_from(source, context));
  return Object(std::move(structures));
}

std::vector<std::filesystem::path> structure_files_in(const std::filesystem::path& folder,
                                                      Job& job) {
  std::vector<std::filesystem::path> files;
  for (const Structure& member :
       Structure::file(folder).source().members(job).value_or(std::vector<Structure>())) {
    files.emplace_back(member.source().file_name);
  }
  return files;
}

void stage_structure(const Value& value, const std::filesystem::path& target, StagedOutputs& staged,
                     Job& job) {
  write_structure(*object_in<Structure>(value).source().open(job), target, staged.add_file(target),
                  job);
}

Value load_index(std::span<const Source> sources, const LoadContext& /*context*/) {
  const Source& source = sources[0];
  if (const auto* path = source.path()) return Object(StructureIndex::open(*path));
  return Object(StructureIndex::from_bytes(source.bytes().text()));
}

void stage_labelled(const Value& value, const std::filesystem::path& target, StagedOutputs& staged,
                    Job& job) {
  const auto& [values, columns, labels] = object_in<LabelledArray>(value);
  const std::string extension = extension_of(target);
  if (extension != ".csv" && extension != ".tsv") return kArray.write(values, target, staged, job);
  const std::string separator = extension == ".csv" ? "," : "\t";
  std::string text;
  for (const LabelledArray::Label& label : labels) text += label.name + separator;
  text += join(columns, separator) + '\n';
  const std::span<const double> numbers = values.values<double>();
  for (std::size_t row = 0; row < numbers.size() / columns.size(); ++row) {
    for (const LabelledArray::Label& label : labels) text += label.cell(row) + separator;
    fmt::format_to(std::back_inserter(text), "{}\n",
                   fmt::join(numbers.subspan(row * columns.size(), columns.size()), separator));
  }
  staged.add_file(target, text);
}

}  // namespace

constexpr DataKind kStructure{
    .name = "structure",
    .load = [](std::span<const Source> sources, const LoadContext& context) -> Value {
      return Object(structure_from(sources[0], context));
    },
    .holds = [](const Value& value) { return object_if<Structure>(value) != nullptr; },
    .formats = ".pdb,.cif,.xtc,.dcd,.npy",
    .require_extension = require_structure_extension,
    .write = stage_structure,
    .to_array =
        [](const Value& value, Job& job) {
          return array_of(*object_in<Structure>(value).source().open(job), "all", job);
        },
};

constexpr DataKind kStructures{.name = "structures",
                               .arity = DataKind::Arity::list,
                               .load = load_structures,
                               .files_in = structure_files_in};

constexpr DataKind kStructureIndex{.name = "index", .load = load_index};

constexpr DataKind kLabelledArray{
    .name = "array",
    .formats = ".npy,.csv,.tsv",
    .require_extension = [](const std::filesystem::path& file) { kArray.require_extension(file); },
    .write = stage_labelled,
    .to_array = [](const Value& value,
                   Job& /*job*/) { return object_in<LabelledArray>(value).values; },
};

constexpr DataKind kBlastTable{
    .name = "lines",
    .formats = ".m8",
    .write = [](const Value& value, const std::filesystem::path& target, StagedOutputs& staged,
                Job& /*job*/) { staged.add_file(target, std::get<std::string>(value)); },
};

}  // namespace inspan
