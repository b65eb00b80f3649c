// The reading half of tensors.h.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "core/elements.h"
#include "core/fail.h"
#include "core/text.h"
#include "io/base64.h"
#include "io/json_tree.h"
#include "io/npy.h"
#include "service/routes/tensors.h"

namespace inspan {
namespace {

constexpr std::size_t kMaxAxes = 32;

[[noreturn]] void reject(const std::string& cause) {
  fail(ErrorCode::invalid_argument, "{}", cause);
}

constexpr std::array<std::string_view, 3> kNotFinite = {"NaN", "Infinity", "-Infinity"};

/// Triton's client writes those words bare, which JSON's parser takes only as strings.
std::string with_words_quoted(std::string_view json) {
  std::string quoted;
  std::size_t copied = 0;
  for (std::size_t at = 0; at < json.size(); ++at) {
    if (json[at] == '"') {
      for (++at; at < json.size() && json[at] != '"'; ++at) at += json[at] == '\\' ? 1U : 0U;
      continue;
    }
    for (const std::string_view word : kNotFinite) {
      if (json[at] != word[0] || !json.substr(at).starts_with(word)) continue;
      quoted.append(json.substr(copied, at - copied)).append(1, '"').append(word).append(1, '"');
      copied = at + word.size();
      at = copied - 1;
    }
  }
  return quoted.append(json.substr(copied));
}

/// Absent is as good as empty.
const Json& member(const Json& object, const char* name, Json::value_t type) {
  static const Json none;
  if (!object.is_object()) reject("each input and output must be a JSON object");
  const auto found = object.find(name);
  if (found == object.end() || found->is_null()) return none;
  if (found->type() != type)
    reject(fmt::format("{} must be of the JSON type {}", name, Json(type).type_name()));
  return *found;
}

std::string text_member(const Json& object, const char* name) {
  const Json& text = member(object, name, Json::value_t::string);
  if (text.is_null()) reject(fmt::format("a tensor lacks its {}", name));
  return text;
}

SampleType sample_type(const std::string& datatype) {
  if (datatype == "BOOL") return {'b', 1};
  for (const auto& [prefix, kind] :
       {std::pair<std::string_view, char>{"UINT", 'u'}, {"INT", 'i'}, {"FP", 'f'}}) {
    if (!datatype.starts_with(prefix)) continue;
    const std::size_t bits =
        parse_number<std::size_t>(std::string_view(datatype).substr(prefix.size())).value_or(0);
    const SampleType type{kind, bits / 8};
    if (bits % 8 == 0 && type.dtype()) return type;
  }
  reject(fmt::format("the datatype {} is not supported", quote(datatype)));
}

void flatten(const Json& data, std::vector<const Json*>& elements) {
  if (!data.is_array()) return elements.push_back(&data);
  for (const Json& item : data) flatten(item, elements);
}

/// This takes the host to be little-endian, as the protocol is.
void append_element(const Json& element, SampleType type, const std::string& name,
                    std::string& raw) {
  const auto append = [&](auto value) {
    raw.append(reinterpret_cast<const char*>(&value), type.bytes);
  };
  if (type.kind == 'b' && element.is_boolean()) return append(element.get<bool>());
  const auto* word = element.get_ptr<const std::string*>();
  if (type.kind == 'f' &&
      (element.is_number() || (word != nullptr && std::ranges::count(kNotFinite, *word) > 0))) {
    const double real =
        word != nullptr ? parse_number<double>(*word).value_or(NAN) : element.get<double>();
    return type.bytes == 4 ? append(static_cast<float>(real)) : append(real);
  }
  const double most = std::ldexp(1, static_cast<int>(8 * type.bytes) - (type.kind == 'i' ? 1 : 0));
  const double least = type.kind == 'i' ? -most : 0;
  const bool is_whole = element.is_number_integer() && (type.kind == 'i' || type.kind == 'u');
  const bool is_int64 =
      is_whole && type.bytes == 8 && type.kind == 'i' &&
      (!element.is_number_unsigned() || element.get<std::uint64_t>() <= INT64_MAX);
  if (!is_int64 && (!is_whole || element.get<double>() < least || element.get<double>() >= most)) {
    reject(fmt::format("{} holds {}, which is not of its datatype", name, quote(dump(element))));
  }
  append(element.get<std::int64_t>());
}

/// MLServer's clients say so. Their other content types need no decoding.
bool is_base64(const Json& parameters) {
  return parameters.contains("content_type") && parameters["content_type"] == "base64";
}

class TensorReader {
 public:
  TensorReader(const Operation& operation, Bytes binary, Form& form, bool all_say_base64)
      : operation_(operation),
        binary_(std::move(binary)),
        form_(form),
        all_say_base64_(all_say_base64) {}

  void read(const Json& tensor) {
    constexpr std::size_t kLongestName = 256;  // Each of its texts gets a copy.
    name_ = text_member(tensor, "name");
    if (name_.size() > kLongestName)
      reject(fmt::format("a tensor's name has at most {} bytes", kLongestName));
    Shape shape;
    for (const Json& extent : member(tensor, "shape", Json::value_t::array)) {
      if (!extent.is_number_unsigned() || shape.size() == kMaxAxes) {
        reject(fmt::format("the shape of {} must be up to {} whole numbers, none negative",
                           quote(name_), kMaxAxes));
      }
      shape.push_back(extent);
    }
    const std::optional<Bytes> raw =
        take_binary(member(tensor, "parameters", Json::value_t::object));
    std::vector<const Json*> elements;
    if (!raw && tensor.contains("data")) flatten(tensor["data"], elements);
    if (!raw && elements.size() != element_count(shape)) wrong_size(shape);
    const std::string datatype = text_member(tensor, "datatype");
    says_base64_ =
        is_base64(member(tensor, "parameters", Json::value_t::object)) || all_say_base64_;
    datatype == "BYTES" ? add_texts(shape, raw, elements)
                        : add_array(sample_type(datatype), shape, raw, elements);
  }

  void finish() const {
    if (!binary_.view.empty())
      reject(fmt::format("{} bytes of the body belong to no input", binary_.view.size()));
  }

 private:
  [[noreturn]] void wrong_size(const Shape& shape) const {
    reject(fmt::format("the data of {} does not fit its shape {}", quote(name_), to_text(shape)));
  }

  std::optional<Bytes> take_binary(const Json& parameters) {
    if (!parameters.contains("binary_data_size")) return std::nullopt;
    const Json& size = parameters["binary_data_size"];
    if (!size.is_number_unsigned() || size.get<std::size_t>() > binary_.view.size()) {
      reject(fmt::format("the binary_data_size of {} is not within the body", quote(name_)));
    }
    Bytes taken = binary_.slice(binary_.view.substr(0, size));
    binary_.view.remove_prefix(size);
    return taken;
  }

  /// JSON cannot hold a file's bytes, so base64 is taken for one even if nothing says so.
  void add_text(const Bytes& text, bool is_from_json) {
    const DataKind* kind = operation_.kind_of(name_);
    // Such as a number or an option, in a named array's place.
    constexpr std::size_t kLongestWord = 64;
    const bool is_file =
        kind != nullptr ? kind != &kText && kind->names_file == nullptr
                        : operation_.named_arrays() != nullptr && text.view.size() > kLongestWord;
    std::string_view coded = text.view;
    if (is_file && coded.starts_with("data:")) coded.remove_prefix(coded.find(',') + 1);
    const bool is_handle = text.view.starts_with(kHandlePrefix);
    std::optional<std::string> decoded;
    if ((says_base64_ && !is_handle) || (is_file && is_from_json)) decoded = from_base64(coded);
    if (says_base64_ && !is_handle && !decoded) reject(quote(name_) + " is not base64");
    form_.push_back({name_, decoded ? Bytes(*std::move(decoded)) : text});
  }

  /// Binary elements are files. Those in JSON are fields, which may be handles.
  void add_texts(const Shape& shape, const std::optional<Bytes>& raw,
                 const std::vector<const Json*>& elements) {
    if (form_.size() + element_count(shape) > kMaxFormParts)
      fail(ErrorCode::too_large, "there are more than {} texts", kMaxFormParts);
    for (const Json* element : elements) {
      if (!element->is_string()) reject(quote(name_) + " must hold strings");
      add_text(element->get<std::string>(), true);
    }
    if (!raw) return;
    std::string_view rest = raw->view;
    for (std::size_t left = element_count(shape); left > 0; --left) {
      std::uint32_t length = 0;
      if (rest.copy(reinterpret_cast<char*>(&length), sizeof length) < sizeof length ||
          length > rest.size() - sizeof length)
        wrong_size(shape);
      add_text(raw->slice(rest.substr(sizeof length, length)), false);
      rest.remove_prefix(sizeof length + length);
    }
    if (!rest.empty()) wrong_size(shape);
  }

  void add_array(SampleType type, const Shape& shape, std::optional<Bytes> raw,
                 const std::vector<const Json*>& elements) {
    if (!raw) {
      if (type.kind == 'f') type.bytes = std::max<std::size_t>(type.bytes, 4);
      std::string packed;
      for (const Json* element : elements) append_element(*element, type, quote(name_), packed);
      raw = std::move(packed);
    }
    if (raw->view.size() != element_count(shape) * type.bytes) wrong_size(shape);
    FormPart part{name_, *raw, "", npy_header(type, shape)};
    const auto parameter = std::ranges::find(operation_.parameters, name_, &Parameter::name);
    if (parameter != operation_.parameters.end() && !parameter->is_data()) {
      if (element_count(shape) > 100)
        reject(quote(name_) + " is a parameter, and has too many elements");
      const std::string list = array_json(part.array().reshape({element_count(shape)}));
      part = {name_, list.substr(1, list.size() - 2)};
    }
    form_.push_back(std::move(part));
  }

  const Operation& operation_;
  Bytes binary_;
  Form& form_;
  std::string name_;
  bool all_say_base64_;
  bool says_base64_ = false;
};

}  // namespace

InferenceRequest::InferenceRequest(const Operation& operation, const Bytes& body,
                                   std::size_t json_bytes) {
  if (json_bytes > body.view.size())
    reject("Inference-Header-Content-Length is not a length within the body");
  if (json_bytes > kLargestJson) {
    fail(ErrorCode::too_large, "the JSON may have {} MiB; send the tensors as binary data",
         kLargestJson / kMebibyte);
  }
  const Json json =
      parse_json_object(with_words_quoted(body.view.substr(0, json_bytes)), "the request");
  if (const Json& given = member(json, "id", Json::value_t::string); given.is_string()) id = given;

  TensorReader reader(operation, body.slice(body.view.substr(json_bytes)), form,
                      is_base64(member(json, "parameters", Json::value_t::object)));
  for (const Json& tensor : member(json, "inputs", Json::value_t::array)) reader.read(tensor);
  reader.finish();

  for (const auto& [name, value] : member(json, "parameters", Json::value_t::object).items()) {
    if (value.is_structured() || value.is_null())
      reject(fmt::format("the parameter {} must be a string, a number or a boolean", quote(name)));
    if (name == "content_type") continue;
    if (name == "format") reject("the protocol has a format of its own");
    if (name == "binary_data_output") {
      is_binary = value == true;
    } else if (name == "timeout" && value.is_number()) {  // Microseconds.
      if (value > 0)
        form.push_back({"deadline", fmt::format("{}", std::max(value.get<double>() / 1e6, 0.001))});
    } else if (name != "priority" || value != 0) {
      form.push_back({name, value.is_string() ? value.get<std::string>() : dump(value)});
    }
  }

  for (const Json& wanted : member(json, "outputs", Json::value_t::array)) {
    const std::string name = text_member(wanted, "name");
    const auto output = std::ranges::find(operation.outputs, name, &Output::name);
    if (output == operation.outputs.end())
      reject(fmt::format("{} has no output {}", operation.name, quote(name)));
    if (std::ranges::count(outputs, name, &std::pair<std::string, bool>::first) > 0)
      reject(name + " is asked for twice");
    const Json& parameters = member(wanted, "parameters", Json::value_t::object);
    outputs.emplace_back(
        name, parameters.contains("binary_data") ? parameters["binary_data"] == true : is_binary);
    if (output->on_request && find_part(form, name) == nullptr) form.push_back({name, "true"});
  }
}

}  // namespace inspan
