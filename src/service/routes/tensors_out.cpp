// The writing half of tensors.h.

#include <algorithm>
#include <array>

#include "core/element_types.h"
#include "core/elements.h"
#include "core/fail.h"
#include "core/text.h"
#include "image/kinds.h"
#include "io/json_tree.h"
#include "io/npy.h"
#include "service/routes/tensors.h"
#include "structure/kinds.h"
#include "terrain/kind.h"

namespace inspan {
namespace {

std::string datatype_of(DType dtype) {
  const std::size_t bits = 8 * size_of(dtype);
  switch (kind_of(dtype)) {
    case NumberKind::unsigned_integer:
      return fmt::format("UINT{}", bits);
    case NumberKind::signed_integer:
      return fmt::format("INT{}", bits);
    case NumberKind::floating:
      return fmt::format("FP{}", bits);
    case NumberKind::complex:
      fail(ErrorCode::invalid_argument,
           "the protocol has no complex numbers; ask for stack([real(z), imag(z)], -1)");
    case NumberKind::boolean:
      break;
  }
  return "BOOL";
}

/// Numbers, or else texts.
struct Tensor {
  std::optional<Array> array{};
  Pieces texts{};
  bool is_text = true;  ///< So that JSON can hold it.
};

std::optional<Tensor> tensor_of(const Output& output, const Answer& answer) {
  Tensor tensor{.is_text = false};
  for (const FormPart& file : answer.files) {
    if (file.name == output.name) tensor.texts.push_back(file.content);
  }
  if (!tensor.texts.empty()) return tensor;
  if (const auto kept = answer.kept.find(output.name); kept != answer.kept.end())
    return Tensor{.texts = {kept->second}};
  const Value& value = answer.outputs.at(output.name);
  if (const auto* array = std::get_if<Array>(&value))
    return Tensor{array->ndim() == 0 ? array->reshape({1}) : *array};
  if (const auto* flag = std::get_if<bool>(&value))
    return Tensor{Array::copy(std::array{*flag}, {1})};
  if (const auto* whole = std::get_if<std::int64_t>(&value))
    return Tensor{Array::copy(std::array{*whole}, {1})};
  if (const auto* real = std::get_if<double>(&value))
    return Tensor{Array::copy(std::array{*real}, {1})};
  if (const auto* text = std::get_if<std::string>(&value))
    return Tensor{{}, {*text}, output.kind != Output::Kind::bytes};
  if (const auto* images = std::get_if<std::vector<Array>>(&value)) {
    for (const Array& image : *images) tensor.texts.emplace_back(encode_npy(image));
    return tensor;
  }
  if (const auto* texts = std::get_if<std::vector<std::string>>(&value))
    return Tensor{.texts = {texts->begin(), texts->end()}};
  const auto* records = std::get_if<std::shared_ptr<const Records>>(&value);
  if (records == nullptr) return std::nullopt;
  tensor.is_text = true;
  for (std::size_t at = 0; at < (*records)->size(); ++at)
    tensor.texts.emplace_back(record_json(output, (*records)->at(at)));
  return tensor;
}

Bytes binary_of(const Tensor& tensor) {
  if (tensor.array) return FormPart::of_array("", *tensor.array).content;
  Pieces pieces;
  for (const Bytes& text : tensor.texts) {
    const auto length = static_cast<std::uint32_t>(text.view.size());
    pieces.insert(pieces.end(),
                  {std::string(reinterpret_cast<const char*>(&length), sizeof length), text});
  }
  return joined(pieces);
}

std::string data_json(const std::string& name, const Tensor& tensor) {
  constexpr std::size_t kMaxElements = std::size_t{1} << 24U;
  if (tensor.array && tensor.array->size() > kMaxElements) {
    fail(ErrorCode::too_large, "JSON takes at most 2^24 elements; ask for {} as binary data", name);
  }
  if (tensor.array) return array_json(tensor.array->reshape({tensor.array->size()}));
  std::vector<std::string> texts;
  texts.reserve(tensor.texts.size());
  for (const Bytes& text : tensor.texts) {
    texts.push_back(tensor.is_text ? json_string(text.view)
                                   : data_url_json("application/octet-stream", text.view));
  }
  return "[" + join(texts, ",") + "]";
}

Json metadata(const std::string& name, std::string_view datatype, std::vector<std::int64_t> shape) {
  return {{"name", name}, {"datatype", datatype}, {"shape", std::move(shape)}};
}

Json input_metadata(const Input& input) {
  if (input.kind == &kArray)
    return metadata(input.name, datatype_of(input.dtype),
                    std::vector<std::int64_t>(input.axes, -1));
  return metadata(input.name, "BYTES", {input.is_list() ? -1 : 1});
}

Json output_metadata(const Output& output) {
  using Kind = Output::Kind;
  if (output.layout) {
    return metadata(output.name, datatype_of(output.layout->dtype),
                    output.layout->axes == 0 ? std::vector<std::int64_t>{1}
                                             : std::vector<std::int64_t>(output.layout->axes, -1));
  }
  // The protocol has no words for a type or a number of axes that varies.
  if (output.kind == kImage || output.kind == kArray || output.kind == Kind::value ||
      output.kind == kLabelledArray || output.kind == kStructure || output.kind == kTerrain) {
    Json usual =
        metadata(output.name, output.kind == kImage ? "UINT8" : datatype_of(output.dtype), {-1});
    usual["parameters"] = {{"follows_inputs", true}};
    return usual;
  }
  switch (output.kind.plain) {
    case Kind::flag:
      return metadata(output.name, "BOOL", {1});
    case Kind::integer:
      return metadata(output.name, "INT64", {1});
    case Kind::real:
      return metadata(output.name, "FP64", {1});
    case Kind::table:
      if (output.columns.size() == 1) return metadata(output.name, datatype_of(output.dtype), {-1});
      return metadata(output.name, datatype_of(output.dtype), {-1, std::ssize(output.columns)});
    default:
      return metadata(
          output.name, "BYTES",
          {output.kind == Kind::records || output.kind == Kind::texts || output.is_list() ? -1
                                                                                          : 1});
  }
}

}  // namespace

HttpResponse inference_response(const Operation& operation, const InferenceRequest& request,
                                const Answer& answer) {
  auto wanted = request.outputs;
  for (const Output& output : operation.outputs) {
    if (request.outputs.empty()) wanted.emplace_back(output.name, request.is_binary);
  }
  std::vector<std::string> described;
  Pieces pieces(1);
  for (const auto& [name, is_binary] : wanted) {
    const std::optional<Tensor> tensor = tensor_of(operation.output(name), answer);
    if (!tensor) continue;
    Json json = {{"name", name},
                 {"datatype", tensor->array ? datatype_of(tensor->array->dtype()) : "BYTES"},
                 {"shape", tensor->array ? tensor->array->shape() : Shape{tensor->texts.size()}}};
    if (is_binary)
      json["parameters"] = {
          {"binary_data_size", pieces.emplace_back(binary_of(*tensor)).view.size()}};
    std::string& text = described.emplace_back(dump(json));
    if (!is_binary) text.insert(text.size() - 1, R"(,"data":)" + data_json(name, *tensor));
  }
  Json json = {{"model_name", operation.name},
               {"model_version", std::to_string(operation.version)}};
  if (request.id) json["id"] = *request.id;
  json["parameters"] = {{"seconds", answer.result.run.seconds},
                        {"warnings", join(answer.result.warnings, "\n")}};
  std::string head = dump(json);
  head.insert(head.size() - 1, R"(,"outputs":[)" + join(described, ",") + "]");
  if (pieces.size() == 1) return json_response(std::move(head));
  const std::string length = std::to_string(head.size());
  pieces[0] = std::move(head);
  return {200,
          {"application/octet-stream", std::move(pieces)},
          {{"Inference-Header-Content-Length", length}}};
}

std::string model_json(const Operation& operation, const std::vector<std::string>& versions) {
  Json inputs = Json::array();
  for (const Input& input : operation.inputs) {
    if (!input.is_named()) inputs.push_back(input_metadata(input));
  }
  return dump({{"name", operation.name},
               {"versions", versions},
               {"platform", "inspan"},
               {"inputs", inputs},
               {"outputs", list_of(operation.outputs, output_metadata)}});
}

}  // namespace inspan
