#include "remote/answer.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "core/files/files.h"
#include "core/text.h"
#include "inspan/expr.h"
#include "io/json_tree.h"
#include "io/npy.h"

namespace inspan {
namespace {

constexpr std::string_view kResultPart = "result";
constexpr std::string_view kSpansPart = "result.spans";
constexpr std::string_view kOutputPrefix = "outputs.";

std::string_view media_type_of(const std::string& file_name) {
  static const std::map<std::string, std::string_view> kTypes = {
      {".png", "image/png"},   {".jpg", "image/jpeg"},  {".jpeg", "image/jpeg"},
      {".webp", "image/webp"}, {".bmp", "image/bmp"},   {".tif", "image/tiff"},
      {".mp4", "video/mp4"},   {".webm", "video/webm"}, {".npy", kNpyType}};
  const auto known = kTypes.find(extension_of(file_name));
  return known == kTypes.end() ? "application/octet-stream" : known->second;
}

std::string spans_json(const Profile& profile) {
  return dump({{"spans", list_of(profile.spans, [](const ProfileSpan& span) {
                  return Json::array({span.path, span.device, static_cast<int>(span.activity),
                                      span.thread, span.begin, span.end, span.bytes});
                })}});
}

Profile read_profile(const Json& json, double seconds) {
  Profile profile{seconds, {}};
  for (const Json& span : json.at("spans")) {
    profile.spans.push_back({span.at(0), span.at(1),
                             static_cast<Activity>(std::clamp<int>(span.at(2), 0, 2)), span.at(3),
                             span.at(4), span.at(5), span.at(6)});
  }
  return profile;
}

double real_of(const Json& json) {
  return json.is_null() ? NAN : json.get<double>();
}

void flatten(const Json& json, std::vector<double>& values) {
  if (!json.is_array()) return values.push_back(real_of(json));
  for (const Json& item : json) flatten(item, values);
}

Array array_of(const Output& described, const Json& json) {
  Shape shape;
  for (const Json* level = &json; level->is_array(); level = &level->front()) {
    shape.push_back(level->size());
    if (level->empty()) break;
  }
  if (shape == Shape{0} && described.columns.size() > 1) shape.push_back(described.columns.size());
  std::vector<double> values;
  flatten(json, values);
  if (described.dtype != DType::int32) return Array::copy(values, shape);
  std::vector<std::int32_t> whole(values.size());
  std::ranges::transform(values, whole.begin(),
                         [](double value) { return static_cast<std::int32_t>(std::lrint(value)); });
  return Array::copy(whole, shape);
}

Values values_of(const std::vector<Output>& described, const Json& json);

Value value_of(const Output& described, const Json& json) {
  using Kind = Output::Kind;
  switch (described.kind.plain) {
    case Kind::flag:
      return json.get<bool>();
    case Kind::integer:
      return json.get<std::int64_t>();
    case Kind::real:
      return real_of(json);
    case Kind::text:
    case Kind::sequence:
      return json.get<std::string>();
    case Kind::texts:
      return json.get<std::vector<std::string>>();
    case Kind::records: {
      auto records = std::make_shared<PlainRecords>();
      for (const Json& row : json) records->rows.push_back(values_of(described.fields, row));
      return records;
    }
    default:
      return described.is_list() ? Value(std::vector<Array>()) : array_of(described, json);
  }
}

Values values_of(const std::vector<Output>& described, const Json& json) {
  Values values;
  for (const Output& output : described) {
    const auto found = json.find(output.name);
    values[output.name] =
        found == json.end() || found->is_object() ? Value() : value_of(output, *found);
  }
  return values;
}

/// Lays an error of the JSON's shape at the sender's door.
template <class Read>
auto expecting(const Read& read) {
  try {
    return read();
  } catch (const Json::exception& error) {
    fail(ErrorCode::io_failure, "the answer is not what this version of inspan expects: {}",
         error.what());
  }
}

void add_part(const Output& output, const FormPart& part, Answer& answer) {
  Value& value = answer.outputs.at(output.name);
  if (!part.file_name.value_or("").empty()) {
    answer.files.push_back({output.name, part.content, part.file_name});
  } else if (output.is_list()) {
    if (!std::holds_alternative<std::vector<Array>>(value)) value = std::vector<Array>();
    std::get<std::vector<Array>>(value).push_back(part.array());
  } else {
    value = part.is_array() ? Value(part.array()) : Value(part.content.text());
  }
}

}  // namespace

std::string_view sidecar_ending_of(const Output& output, const FormPart& file) {
  if (output.kind.data == nullptr) return {};
  for (const std::string_view ending : output.kind.data->sidecar_endings) {
    if (file.file_name.value_or("").ends_with(ending)) return ending;
  }
  return {};
}

Content json_answer(const Operation& operation, const Answer& answer) {
  JsonOverrides overrides = answer.kept;
  std::map<std::string, Json> names;
  for (const FormPart& file : answer.files) {
    std::string& json = overrides[file.name];
    const std::string url =
        data_url_json(media_type_of(file.file_name.value_or("")), file.content.view);
    if (const std::string_view ending = sidecar_ending_of(operation.output(file.name), file);
        !ending.empty()) {
      json += fmt::format(R"(,"{}{}":{})", file.name, ending, url);  // A member of its own.
      continue;
    }
    names[file.name].push_back(file.file_name.value_or(""));
    if (!operation.output(file.name).is_list()) {
      json.insert(0, url);
    } else if (json.empty()) {
      json = "[" + url + "]";
    } else {
      json.insert(json.size() - 1, "," + url);
    }
  }
  for (const auto& [output, own] : names)
    overrides[output] += fmt::format(R"(,"{}.names":{})", output, dump(own));
  return {.pieces = {result_json(operation, answer.outputs, answer.result, overrides)}};
}

Content form_answer(const Operation& operation, const Answer& answer) {
  JsonOverrides overrides = answer.kept;
  Form form = {{std::string(kResultPart)}};
  const auto add = [&](FormPart part) {
    overrides[part.name] = fmt::format(R"({{"part":"{}{}"}})", kOutputPrefix, part.name);
    part.name.insert(0, kOutputPrefix);
    form.push_back(std::move(part));
  };
  for (const Output& output : operation.outputs) {
    const Value& value = answer.outputs.at(output.name);
    if (const auto* array = std::get_if<Array>(&value))
      add(FormPart::of_array(output.name, *array));
    if (const auto* images = std::get_if<std::vector<Array>>(&value)) {
      for (const Array& image : *images) add(FormPart::of_array(output.name, image));
    }
    const auto* text = std::get_if<std::string>(&value);
    if (text != nullptr && (output.kind.data != nullptr || output.kind == Output::Kind::bytes)) {
      add({output.name, *text, ""});
    }
  }
  for (const FormPart& file : answer.files) add(file);
  form[0].content = result_json(operation, answer.outputs, answer.result, overrides);
  if (answer.result.run.profile)
    form.push_back({std::string(kSpansPart), spans_json(*answer.result.run.profile)});
  return encode_form(form);
}

Answer read_answer(const Operation& operation, const Form& form) {
  const FormPart* result = find_part(form, kResultPart);
  if (result == nullptr) fail(ErrorCode::io_failure, "the answer has no result");
  const Json json = parse_json_object(result->content.view, "the answer");
  Answer answer = expecting([&] {
    Answer read{values_of(operation.outputs, json),
                {json.at("warnings"), {json.at("run").at("seconds"), {}, {}}}};
    RunReport& run = read.result.run;
    for (const Json& device : json.at("run").at("devices"))
      run.devices.push_back({device.at("id"), device.at("share")});
    if (const FormPart* spans = find_part(form, kSpansPart)) {
      run.profile =
          read_profile(parse_json_object(spans->content.view, "the profile"), run.seconds);
    }
    return read;
  });
  for (const Output& output : operation.outputs) {
    const auto found = json.find(output.name);
    if (found != json.end() && found->contains("handle")) answer.kept[output.name] = dump(*found);
    const std::string name = std::string(kOutputPrefix) + output.name;
    for (const FormPart& part : form) {
      if (part.name == name) add_part(output, part, answer);
    }
  }
  return answer;
}

Values read_record(const Output& described, std::string_view json) {
  return expecting(
      [&] { return values_of(described.fields, parse_json_object(json, "a record")); });
}

const std::string& output_for_written_file(const Operation& operation) {
  return std::ranges::find(operation.outputs, KindOf(Output::Kind::bytes), &Output::kind)->name;
}

std::string handle_json(std::string_view id, const FormPart& kept) {
  std::string json = fmt::format(R"({{"id":"{0}","handle":"{1}{0}","bytes":{2})", id, kHandlePrefix,
                                 size_of(kept.pieces()));
  if (kept.is_array()) {
    const NpyHeader header(kept.npy_header);
    json += fmt::format(R"(,"dtype":"{}","shape":[{}])", name_of(header.dtype()),
                        fmt::join(header.shape, ","));
  }
  return json + "}";
}

}  // namespace inspan
