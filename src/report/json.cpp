#include "report/json.h"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <array>
#include <cmath>

#include "core/elements.h"
#include "core/fail.h"
#include "core/text.h"
#include "image/formats/files.h"
#include "image/kinds.h"
#include "io/base64.h"
#include "io/json_tree.h"

namespace inspan {
namespace {

/// Tables hold many, and an integer gives the same text in a third of the time.
bool is_small_count(double value) {
  return value != 0 && std::abs(value) < 0x1p24 && value == static_cast<int>(value);
}

/// A complex number is a list of its two parts.
template <class T>
void append_number(std::string& text, T value, bool is_strict) {
  if constexpr (ComplexNumber<T>) {
    append_number(text += '[', value.real(), is_strict);
    append_number(text += ',', value.imag(), is_strict);
    text += ']';
  } else if constexpr (std::is_same_v<T, Float16>) {
    append_number<float>(text, value, is_strict);
  } else if (std::is_floating_point_v<T> && is_small_count(static_cast<double>(value))) {
    text += fmt::format_int(static_cast<int>(value)).c_str();
  } else if (std::isfinite(static_cast<double>(value))) {
    std::array<char, 32> digits;
    text.append(digits.data(), fmt::format_to(digits.data(), FMT_COMPILE("{}"), value));
  } else if (is_strict) {
    text += "null";
  } else {
    text += std::isnan(static_cast<double>(value)) ? "NaN" : (value > 0 ? "Infinity" : "-Infinity");
  }
}

/// Arrays go straight to text: a tree of millions of numbers would take ten times the memory.
template <class T>
void append_nested(std::string& text, std::span<const T> values, std::span<const std::size_t> shape,
                   bool is_boolean, bool is_strict) {
  if (shape.empty()) {
    if (!is_boolean) return append_number(text, values[0], is_strict);
    text += values[0] != T{} ? "true" : "false";
    return;
  }
  text += '[';
  for (std::size_t at = 0; at < shape[0]; ++at) {
    const std::size_t step = values.size() / shape[0];
    if (at > 0) text += ',';
    append_nested(text, values.subspan(at * step, step), shape.subspan(1), is_boolean, is_strict);
  }
  text += ']';
}

/// JSON has no words for them, so they become null.
std::vector<std::string> with_nulls_explained(const Operation& operation, const Values& outputs,
                                              const JsonOverrides& overrides,
                                              std::vector<std::string> warnings) {
  for (const Output& output : operation.outputs) {
    const auto* array = std::get_if<Array>(&outputs.at(output.name));
    if (array == nullptr || output.kind != Output::Kind::value || overrides.contains(output.name))
      continue;
    const Array numbers(real_type(array->dtype()),
                        {array->size() * (is_complex(array->dtype()) ? 2 : 1)},
                        {std::shared_ptr<void>(), array->bytes().data()});
    visit_any_elements(numbers, [&]<class T>(std::span<const T> values) {
      if constexpr (is_float(dtype_of<T>())) {
        const auto odd =
            std::ranges::find_if_not(values, [](double x) { return std::isfinite(x); });
        if (odd == values.end()) return;
        const double first = *odd;
        warnings.push_back(fmt::format("null stands for NaN or an infinity; the first is {}",
                                       std::isnan(first) ? "nan" : fmt::format("{}", first)));
      }
    });
  }
  return warnings;
}

void append_image(std::string& text, const Array& image) {
  text += data_url_json("image/png", encode_image(image, ".png"));
}

void append_array(std::string& text, const Array& array, bool is_strict = true) {
  visit_any_elements(array, [&](auto values) {
    append_nested(text, values, array.shape(), array.dtype() == DType::boolean, is_strict);
  });
}

template <class AppendItem>
void append_list(std::string& text, std::size_t count, const AppendItem& append_item) {
  text += '[';
  for (std::size_t at = 0; at < count; ++at) {
    if (at > 0) text += ',';
    append_item(at);
  }
  text += ']';
}

void append_output(std::string& text, const Output& output, const Value& value) {
  const auto* array = std::get_if<Array>(&value);
  if (const auto* records = std::get_if<std::shared_ptr<const Records>>(&value)) {
    append_list(text, (*records)->size(),
                [&](std::size_t at) { text += record_json(output, (*records)->at(at)); });
  } else if (const auto* images = std::get_if<std::vector<Array>>(&value)) {
    append_list(text, images->size(), [&](std::size_t at) { append_image(text, (*images)[at]); });
  } else if (const auto* texts = std::get_if<std::vector<std::string>>(&value)) {
    append_list(text, texts->size(), [&](std::size_t at) { text += json_string((*texts)[at]); });
  } else if (output.kind == kDocument) {
    text += trim(std::get<std::string>(value));
  } else if (output.kind == Output::Kind::bytes) {
    text += data_url_json("application/octet-stream", std::get<std::string>(value));
  } else if (array == nullptr) {
    text += dump(scalar_json(value));
  } else if (output.kind == kImage) {
    append_image(text, *array);
  } else {
    require_fit_for_json(output, array->shape());
    append_array(text, *array);
  }
}

/// An object's opening brace, and the outputs that are present, each with a comma after it.
std::string members_json(const std::vector<Output>& described, const Values& values,
                         const JsonOverrides& overrides = {}) {
  std::string text = "{";
  for (const Output& output : described) {
    const Value& value = values.at(output.name);
    const auto replacement = overrides.find(output.name);
    if (std::holds_alternative<std::monostate>(value) && replacement == overrides.end()) continue;
    text += fmt::format("\"{}\":", output.name);
    if (replacement != overrides.end()) {
      text += replacement->second;
    } else {
      append_output(text, output, value);
    }
    text += ',';
  }
  return text;
}

Json profile_json(const Profile& profile) {
  const auto row_json = [](const ProfileRow& row) -> Json {
    return {{"name", row.name},
            {"device", row.device},
            {"calls", row.calls},
            {"seconds", row.seconds},
            {"share", row.share}};
  };
  const auto device_json = [](const DeviceTime& time) -> Json {
    return {{"device", time.device},
            {"compute_seconds", time.compute_seconds},
            {"transfer_seconds", time.transfer_seconds},
            {"setup_seconds", time.setup_seconds},
            {"transfer_bytes", time.transfer_bytes}};
  };
  return {{"by_path", list_of(profile.by_path(), row_json)},
          {"by_layer", list_of(profile.by_layer(), row_json)},
          {"by_device", list_of(profile.by_device(), device_json)}};
}

Json run_json(const RunReport& run) {
  Json json = {{"seconds", run.seconds},
               {"devices", list_of(run.devices, [](const DeviceShare& device) -> Json {
                  return {{"id", device.id}, {"share", device.share}};
                })}};
  if (run.profile) json["profile"] = profile_json(*run.profile);
  return json;
}

}  // namespace

void require_fit_for_json(const Output& output, const Shape& shape) {
  constexpr std::size_t kMaxItems = std::size_t{1} << 24;
  Shape lists = shape;  // An empty array may still have many empty lists.
  lists.erase(std::ranges::find(lists, 0), lists.end());
  const bool is_unbounded = output.kind == Output::Kind::value ||
                            (output.kind.data != nullptr && output.kind.data->to_array != nullptr);
  if (!is_unbounded || element_count(lists) <= kMaxItems) return;
  fail(ErrorCode::too_large,
       "JSON takes at most 2^24 elements, and the {} has the shape {}; ask for it as .npy",
       output.name, to_text(shape));
}

std::string result_json(const Operation& operation, const Values& outputs, const Result& result,
                        const JsonOverrides& overrides) {
  std::string text = members_json(operation.outputs, outputs, overrides);
  return text +=
         fmt::format(R"("warnings":{},"run":{}}})",
                     dump(with_nulls_explained(operation, outputs, overrides, result.warnings)),
                     dump(run_json(result.run)));
}

Json scalar_json(const Value& value) {
  if (const auto* flag = std::get_if<bool>(&value)) return *flag;
  if (const auto* whole = std::get_if<std::int64_t>(&value)) return *whole;
  if (const auto* real = std::get_if<double>(&value)) return *real;
  if (const auto* text = std::get_if<std::string>(&value)) return *text;
  return nullptr;
}

std::string array_json(const Array& array) {
  std::string text;
  append_array(text, array, false);
  return text;
}

std::string data_url_json(std::string_view media_type, std::string_view bytes) {
  std::string text = fmt::format("\"data:{};base64,", media_type);
  append_base64(text, bytes);
  return text += '"';
}

std::string record_json(const Output& described, const Values& record) {
  std::string text = members_json(described.fields, record);
  text.back() = '}';
  return text;
}

std::string devices_json(const DeviceList& list) {
  const auto holder_json = [](const TokenHolder& holder) -> Json {
    return {{"process", holder.process},
            {"program", holder.program},
            {"task", holder.task},
            {"seconds", holder.seconds},
            {"memory_bytes", holder.memory_bytes},
            {"stopped", holder.stopped}};
  };
  const auto device_json = [&](const DeviceInfo& device) -> Json {
    return {{"id", device.id},
            {"kind", device.kind},
            {"name", device.name},
            {"driver", device.driver},
            {"pci_address", device.pci_address},
            {"uuid", device.uuid},
            {"memory_bytes", device.memory_bytes},
            {"compute_units", device.compute_units},
            {"float64", device.float64},
            {"automatic", device.automatic},
            {"note", device.note},
            {"policy", device.policy},
            {"tokens", device.tokens ? Json(*device.tokens) : Json()},
            {"holders", list_of(device.holders, holder_json)}};
  };
  const auto driver_json = [](const DriverInfo& driver) -> Json {
    return {{"name", driver.name}, {"devices", driver.devices}, {"problem", driver.problem}};
  };
  return dump({{"devices", list_of(list.devices, device_json)},
               {"drivers", list_of(list.drivers, driver_json)}});
}

std::string selftest_json(const std::vector<SelftestRow>& rows) {
  bool passed = true;
  Json checks = Json::array();
  Json skipped = Json::array();
  for (const SelftestRow& row : rows) {
    if (!row.skipped.empty()) {
      skipped.push_back(
          {{"operation", row.operation}, {"sample", row.sample}, {"reason", row.skipped}});
      continue;
    }
    passed = passed && row.failure.empty();
    checks.push_back({{"device", row.device},
                      {"operation", row.operation},
                      {"sample", row.sample},
                      {"passed", row.failure.empty()},
                      {"seconds", row.seconds},
                      {"cpu_seconds", row.cpu_seconds},
                      {"failure", row.failure}});
  }
  return dump({{"passed", passed}, {"checks", checks}, {"skipped", skipped}});
}

std::string error_json(const Error& error) {
  return dump({{"error", error.what()}, {"code", name_of(error.code())}});
}

}  // namespace inspan
