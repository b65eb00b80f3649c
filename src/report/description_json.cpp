// The part of json.h that describes operations.

#include <array>

#include "array/text/function_registry.h"
#include "core/text.h"
#include "image/kinds.h"
#include "io/json_tree.h"
#include "ops/catalog.h"
#include "report/json.h"

namespace inspan {
namespace {

/// `plain_names` are in the order of the enumerators.
template <class Plain, std::size_t kCount>
std::string_view kind_name(KindOf<Plain> kind, const std::array<const char*, kCount>& plain_names) {
  static_assert(kCount == static_cast<std::size_t>(Plain::data));
  return kind.data != nullptr ? kind.data->name
                              : plain_names.at(static_cast<std::size_t>(kind.plain));
}

/// What a form needs to know of a kind of data, so that it need know no kind by name.
void add_handling(const DataKind& kind, Json& json) {
  json["takes"] = &kind == &kText ? "text" : (kind.names_file != nullptr ? "name_or_file" : "file");
  json["arity"] = std::array{"one", "list", "named"}.at(static_cast<std::size_t>(kind.arity));
  if (!kind.sidecar_endings.empty()) json["sidecars"] = kind.sidecar_endings;
  if (!kind.stream_formats.empty()) json["stream_formats"] = split(kind.stream_formats, ',');
}

Json parameter_json(const Parameter& parameter) {
  constexpr std::array kKinds = {"flag",     "integer", "real", "choice", "size", "box",
                                 "integers", "reals",   "text", "words",  "path"};
  Json json = {{"name", parameter.name},
               {"kind", kind_name(parameter.kind, kKinds)},
               {"help", parameter.help},
               {"default", scalar_json(parameter.default_value)},
               {"asks_for_output", parameter.asks_for_output}};
  if (parameter.kind == Parameter::Kind::choice) json["choices"] = parameter.choices;
  if (parameter.kind.data != nullptr) add_handling(*parameter.kind.data, json);
  if (parameter.is_required) json["required"] = true;
  if (parameter.takes_number) json["takes_number"] = true;
  if (parameter.kind == Parameter::Kind::integer || parameter.kind == Parameter::Kind::real ||
      parameter.kind == Parameter::Kind::integers) {
    json["min"] = parameter.min;
    json["max"] = parameter.max;
  }
  return json;
}

Json output_json(const Output& output) {
  constexpr std::array kKinds = {"flag",  "integer", "real",  "text",  "sequence",
                                 "texts", "bytes",   "table", "value", "records"};
  Json json = {{"name", output.name},
               {"kind", kind_name(output.kind, kKinds)},
               {"help", output.help},
               {"columns", output.columns},
               {"on_request", output.on_request},
               {"may_be_absent", output.may_be_absent}};
  if (output.kind == Output::Kind::table || output.dtype != DType::float64)
    json["dtype"] = name_of(output.dtype);
  if (const DataKind* kind = file_kind_of(output)) json["formats"] = split(kind->formats, ',');
  if (output.is_list()) json["arity"] = "list";
  if (output.kind == Output::Kind::records) {
    json["record"] = output.record;
    json["fields"] = list_of(output.fields, output_json);
  }
  return json;
}

Json describe(const Operation* operation) {
  const auto input_json = [](const Input& input) {
    Json json = {{"name", input.name},
                 {"kind", input.kind->name},
                 {"help", input.help},
                 {"required", !input.is_optional}};
    add_handling(*input.kind, json);
    return json;
  };
  const auto field_json = [](const Example::value_type& field) -> Json {
    const bool is_file = field.second.starts_with('@');
    return {{"name", field.first},
            {is_file ? "file" : "value", field.second.substr(is_file ? 1 : 0)}};
  };
  return {{"name", operation->name},
          {"version", operation->version},
          {"summary", operation->summary},
          {"limits", operation->limits},
          {"example", list_of(operation->example, field_json)},
          {"inputs", list_of(operation->inputs, input_json)},
          {"parameters", list_of(operation->parameters, parameter_json)},
          {"outputs", list_of(operation->outputs, output_json)}};
}

Json function_json(const lazy::Function& function) {
  const auto parameter_json = [](const lazy::Function::Parameter& parameter) -> Json {
    return {{"name", parameter.name}, {"default", parameter.default_text}};
  };
  return {{"name", function.name},
          {"parameters", list_of(function.parameters, parameter_json)},
          {"help", function.help},
          {"gives_several", function.gives_several}};
}

}  // namespace

std::string operation_json(const Operation& operation) {
  return dump(describe(&operation));
}

std::string operations_json(const std::vector<const Operation*>& more) {
  Json described = list_of(operations(), describe);
  for (const Operation* operation : more) described.push_back(describe(operation));
  return dump({{"operations", std::move(described)},
               {"functions", list_of(lazy::function_registry(), function_json)}});
}

}  // namespace inspan
