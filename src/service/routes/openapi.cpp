#include "service/routes/openapi.h"

#include <fmt/format.h>

#include "core/text.h"
#include "image/kinds.h"
#include "io/json_tree.h"
#include "ops/catalog.h"
#include "remote/form.h"
#include "report/json.h"
#include "structure/kinds.h"

namespace inspan {
namespace {

constexpr std::string_view kFixedPart =
#include "service/routes/openapi.json.inc"
    ;

Json reference(const std::string& to) {
  return {{"$ref", "#/components/" + to}};
}

Json typed(const char* type) {
  return {{"type", type}};
}

Json file_schema() {
  return {{"type", "string"}, {"format", "binary"}};
}

Json parameter_schema(const Parameter& parameter) {
  using Kind = Parameter::Kind;
  Json schema = typed("string");
  if (parameter.is_data() || parameter.kind == Kind::path) schema = file_schema();
  if (parameter.kind == Kind::choice) schema["enum"] = parameter.choices;
  if (parameter.kind == Kind::flag) schema = typed("boolean");
  if (parameter.takes_number) schema["type"] = {"boolean", "integer"};
  if (parameter.asks_for_output)
    schema = {{"type", {"boolean", "string"}}, {"pattern", "^(file|\\.[A-Za-z0-9]+)$"}};
  if (parameter.kind == Kind::integer || parameter.kind == Kind::real) {
    schema = {{"type", parameter.kind == Kind::real ? "number" : "integer"},
              {"minimum", parameter.min},
              {"maximum", parameter.max}};
  }
  schema["description"] = parameter.help;
  if (const Json usual = scalar_json(parameter.default_value); !usual.is_null())
    schema["default"] = usual;
  return schema;
}

Json form_schema(const Operation& operation, const Json& options) {
  Json schema = {{"type", "object"},
                 {"required", Json::array()},
                 {"properties", Json::object()},
                 {"additionalProperties", false}};
  for (const Input& input : operation.inputs) {
    Json field = input.kind == &kText ? typed("string") : file_schema();
    if (input.is_list())
      field = {{"type", "array"}, {"items", field}, {"minItems", input.is_optional ? 0 : 1}};
    field["description"] = input.help;
    if (input.is_named()) {
      schema["additionalProperties"] = field;
      continue;
    }
    schema["properties"][input.name] = field;
    if (!input.is_optional) schema["required"].push_back(input.name);
  }
  for (const Parameter& parameter : operation.parameters) {
    schema["properties"][parameter.name] = parameter_schema(parameter);
    if (parameter.is_required) schema["required"].push_back(parameter.name);
  }
  for (const Output& output : operation.outputs) {
    if (output.on_request || file_kind_of(output) == nullptr) continue;
    schema["properties"][output.name + ".as"] = {
        {"type", "string"}, {"description", "An extension, to get that output as a file"}};
  }
  schema["properties"].update(options);
  return schema;
}

Json object_schema(const std::vector<Output>& outputs);

Json output_schema(const Output& output) {
  using Kind = Output::Kind;
  Json schema = reference("schemas/Elements");
  if (output.kind == Kind::flag) schema = typed("boolean");
  if (output.kind == Kind::integer) schema = typed("integer");
  if (output.kind == Kind::real) schema = {{"type", {"number", "null"}}};
  if (output.kind == Kind::text || output.kind == Kind::sequence || output.kind == kBlastTable)
    schema = typed("string");
  if (output.kind == Kind::texts) schema = {{"type", "array"}, {"items", typed("string")}};
  if (output.kind == kDocument) schema = {{"type", {"object", "string"}}};
  if (output.kind == Kind::records)
    schema = {{"type", "array"}, {"items", object_schema(output.fields)}};
  schema["description"] =
      output.help + (output.columns.empty() ? "" : ". Columns: " + join(output.columns, ", "));
  return schema;
}

Json object_schema(const std::vector<Output>& outputs) {
  Json schema = {{"type", "object"}, {"required", Json::array()}, {"properties", Json::object()}};
  for (const Output& output : outputs) {
    schema["properties"][output.name] = output_schema(output);
    if (!output.may_be_absent) schema["required"].push_back(output.name);
  }
  return schema;
}

std::string example_of(const Operation& operation) {
  std::string command = "curl";
  for (const auto& [name, value] : operation.example)
    command += fmt::format(" -F '{}={}'", name, value);
  return command + " SERVER/v1/ops/" + operation.name;
}

void add_routes(const Operation& operation, Json& contract) {
  Json& schemas = contract["components"]["schemas"];
  schemas[operation.name + ".form"] = form_schema(operation, schemas["Options"]["properties"]);
  Json result = object_schema(operation.outputs);
  result["properties"]["warnings"] = {{"type", "array"}, {"items", typed("string")}};
  result["properties"]["run"] = reference("schemas/Run");
  schemas[operation.name + ".result"] = result;

  const Json body = {
      {"required", true},
      {"content", {{kFormType, {{"schema", reference("schemas/" + operation.name + ".form")}}}}}};
  const Json contents = {
      {"application/json", {{"schema", reference("schemas/" + operation.name + ".result")}}},
      {kNpyType, Json::object()},
      {kFormType, Json::object()}};
  Json call = {{"operationId", "call_" + operation.name},
               {"tags", {"calls"}},
               {"summary", operation.summary},
               {"description", "Example: `" + example_of(operation) + "`"},
               {"x-version", operation.version},
               {"x-limits", operation.limits},
               {"requestBody", body},
               {"responses", {{"200", {{"description", "The result"}, {"content", contents}}}}}};
  contract["paths"]["/v1/ops/" + operation.name]["post"] = call;
  call["operationId"] = "submit_" + operation.name;
  call["tags"] = {"jobs"};
  call["parameters"] = Json::array({reference("parameters/IdempotencyKey")});
  call["responses"] = {{"202", reference("responses/Job")}};
  contract["paths"]["/v1/jobs/" + operation.name]["post"] = call;
}

}  // namespace

std::string openapi_json(const std::vector<const Operation*>& kernels, std::string_view limits) {
  Json contract = parse_json_object(kFixedPart, "openapi.json");
  contract["info"]["version"] = version();
  contract["info"]["x-limits"] = parse_json_object(limits, "the limits");
  for (const auto* list : {&operations(), &kernels}) {
    for (const Operation* operation : *list) add_routes(*operation, contract);
  }
  for (Json& path : contract["paths"]) {
    for (Json& method : path) method["responses"]["default"] = reference("responses/Error");
  }
  return dump(contract);
}

}  // namespace inspan
