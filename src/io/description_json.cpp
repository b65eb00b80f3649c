// The part of json.h that describes operations.

#include <array>

#include "array/text/vocabulary.h"
#include "io/json.h"
#include "io/json_tree.h"
#include "ops/catalog.h"

namespace inspan {
namespace {

Json parameter_json(const Parameter& parameter) {
  constexpr std::array kKinds = {"flag",    "integer",  "real",  "choice",  "size",  "box",
                                 "cascade", "integers", "text",  "terrain", "words", "structure",
                                 "table",   "path",     "image", "reals"};
  Json json = {{"name", parameter.name},
               {"kind", kKinds.at(static_cast<std::size_t>(parameter.kind))},
               {"help", parameter.help},
               {"default", scalar_json(parameter.default_value)},
               {"asks_for_output", parameter.asks_for_output}};
  if (parameter.kind == Parameter::Kind::choice) json["choices"] = parameter.choices;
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
  constexpr std::array kKinds = {
      "integer", "text",    "table",   "array",    "image",     "value",    "flag",  "real",
      "images",  "records", "terrain", "document", "structure", "sequence", "bytes", "texts"};
  Json json = {{"name", output.name},
               {"kind", kKinds.at(static_cast<std::size_t>(output.kind))},
               {"help", output.help},
               {"columns", output.columns},
               {"on_request", output.on_request},
               {"may_be_absent", output.may_be_absent}};
  if (output.kind == Output::Kind::table) json["dtype"] = name_of(output.dtype);
  if (output.kind == Output::Kind::records) {
    json["record"] = output.record;
    json["fields"] = list_of(output.fields, output_json);
  }
  return json;
}

Json describe(const Operation* operation) {
  const auto input_json = [](const Input& input) -> Json {
    constexpr std::array kKinds = {"image",   "text",     "named_arrays", "image_or_video",
                                   "terrain", "document", "structure",    "structures",
                                   "index",   "array",    "images"};
    return {{"name", input.name},
            {"kind", kKinds.at(static_cast<std::size_t>(input.kind))},
            {"help", input.help}};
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
               {"functions", list_of(lazy::vocabulary(), function_json)}});
}

}  // namespace inspan
