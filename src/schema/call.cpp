#include "schema/call.h"

#include <algorithm>
#include <utility>

namespace inspan {

void CallArguments::require_separate_files(const Operation& operation,
                                           std::vector<std::filesystem::path> written) const {
  std::vector<std::filesystem::path> read;
  for (const auto& [name, path] : paths) written.push_back(path);
  std::vector<std::filesystem::path>
      updated;  // The operation itself sees that they are of its kind.
  for (const Parameter& parameter : operation.parameters) {
    if (parameter.kind != Parameter::Kind::path && !parameter.takes_name()) continue;
    const auto given = values.find(parameter.name);
    const auto* text = given != values.end() ? std::get_if<std::string>(&given->second) : nullptr;
    if (text != nullptr && !text->empty())
      (parameter.takes_name() ? read : updated).emplace_back(*text);
  }
  if (written.empty()) return;
  for (const Source& source : sources) {
    if (const auto* path = source.path()) read.push_back(*path);
  }
  require_separate(written, read);
  require_separate(written, updated);
}

Call::Call(const Operation& operation, CallArguments arguments, StagedOutputs& staged, Job& job)
    : operation_(operation), arguments_(std::move(arguments)), staged_(staged), job_(job) {
  arguments_.require_separate_files(operation);
  // A stream has formats of its own, and only opening the input tells whether it is one.
  if (!operation.takes_stream()) require_writable_paths();
  for (const auto& [name, path] : arguments_.paths) arguments_.values[name] = true;

  std::map<std::string, std::vector<Source>, std::less<>> grouped;
  for (const Source& source : arguments_.sources) grouped[source.name].push_back(source);
  for (const Parameter& parameter : operation.parameters) {
    if (const auto given = grouped.find(parameter.name); given != grouped.end())
      load(parameter.name, *parameter.kind.data, given->second);
  }
  for (const Input& input : operation.inputs) {
    if (const auto given = grouped.find(input.name); given != grouped.end())
      load(input.name, *input.kind, given->second);
  }
}

void Call::load(const std::string& name, const DataKind& kind, const std::vector<Source>& sources) {
  Value value = kind.load(sources, {operation_, arguments_.values, job_});
  arguments_.values[name] = std::move(value);
}

void Call::add_path(const std::string& output, std::filesystem::path path) {
  arguments_.paths[output] = std::move(path);
  arguments_.values[output] = true;
}

void Call::require_writable_paths() const {
  for (const auto& [name, path] : arguments_.paths) {
    const Output& output = operation_.output(name);
    if (const auto require = output.kind.data->require_extension) require(path);
    require_writable(output, path);
  }
}

Values Call::run(const RecordHooks& hooks) {
  if (operation_.takes_stream()) {
    const Input& input = operation_.inputs[0];
    is_streaming_ =
        input.kind->connect(arguments_.values[input.name], {hooks, arguments_.paths, staged_},
                            {operation_, arguments_.values, job_});
    if (!is_streaming_) require_writable_paths();
  }
  return operation_.run(arguments_.values, job_);
}

void Call::stage(Values& outputs) {
  if (is_streaming_) return;
  for (const auto& [name, path] : arguments_.paths) {
    const Value value = std::exchange(outputs.at(name), {});
    operation_.output(name).kind.data->write(value, path, staged_, job_);
  }
  convert_to_arrays(operation_, outputs, job_);
  job_.require_whole_files();
}

void require_writable(const Output& output, const std::filesystem::path& path) {
  output.is_list() ? require_new_folder(path) : require_writable(path);
}

void convert_to_arrays(const Operation& operation, Values& outputs, Job& job) {
  for (auto& [name, value] : outputs) {
    if (!std::holds_alternative<Object>(value)) continue;
    const Array array = operation.output(name).kind.data->to_array(value, job);
    value = array.is_borrowed() ? array.clone() : array;
  }
}

}  // namespace inspan
