#include "service/workers/form_arguments.h"

#include <algorithm>
#include <cctype>

#include "core/fail.h"
#include "core/text.h"
#include "image/kinds.h"
#include "service/worker_request.h"

namespace inspan {
namespace {

constexpr std::size_t kLongestField = 4096;

Source source_of(std::string name, const FormPart& part) {
  if (part.is_array()) return {std::move(name), part.array()};
  return {std::move(name), part.content, part.file_name};
}

std::string file_name_for(const std::string& output, std::string_view extension) {
  constexpr std::size_t kLongestExtension = 16;
  const auto is_plain = [](unsigned char letter) { return std::isalnum(letter) != 0; };
  if (!extension.starts_with('.') || extension.size() > kLongestExtension ||
      !std::ranges::all_of(extension.substr(1), is_plain)) {
    fail(ErrorCode::invalid_argument, "the format of {} must be an extension such as .png, not {}",
         output, quote(extension));
  }
  return output + std::string(extension);
}

}  // namespace

FormArguments::FormArguments(const Operation& operation, const Form& form, int threads)
    : operation_(operation) {
  std::map<std::string, Sidecars, std::less<>> sidecars;
  for (const FormPart& part : form) {
    const std::size_t dot = std::min(part.name.find('.'), part.name.size());
    const DataKind* kind = operation.kind_of(part.name.substr(0, dot));
    if (kind != nullptr && std::ranges::count(kind->sidecar_endings, part.name.substr(dot)) > 0) {
      sidecars[part.name.substr(0, dot)][part.name.substr(dot)] = part.content;
    } else if (part.name.substr(dot) == ".as") {
      read_conversion(part);
    } else if (is_parameter(part)) {
      read_parameter(part);
    } else if (!CallOptions::has(operation, part)) {
      const Input* input = operation.find_input(part.name);
      if (input == nullptr) input = operation.named_arrays();
      call.sources.push_back(source_of(input->name, part));
      if (input->is_named()) call.sources.back().key = part.name;
    }
  }
  for (Source& source : call.sources) source.sidecars = sidecars[source.name];
  if (operation.takes_stream() &&
      operation.setting<std::int64_t>(call.values, "workers") > threads) {
    call.values["workers"] = std::int64_t{threads};
  }
}

bool FormArguments::is_parameter(const FormPart& part) const {
  if (operation_.find_input(part.name) != nullptr || CallOptions::has(operation_, part))
    return false;
  return operation_.named_arrays() == nullptr ||
         (!part.file_name &&
          std::ranges::count(operation_.parameters, part.name, &Parameter::name) > 0);
}

void FormArguments::read_parameter(const FormPart& part) {
  const std::string_view text = part.content.view;
  const auto named =
      std::ranges::find(operation_.parameters, replace_all(part.name, '-', '_'), &Parameter::name);
  const bool takes_file = named != operation_.parameters.end() &&
                          (named->kind.data != nullptr || named->kind == Parameter::Kind::path);
  if (!takes_file && text.size() > kLongestField) {
    fail(ErrorCode::invalid_argument, "{} is not an input of {}, and is too long for a parameter{}",
         quote(part.name), operation_.name,
         operation_.inputs.empty() ? ""
                                   : "; the file goes under " + quote(operation_.inputs[0].name));
  }
  const Parameter& parameter = operation_.parameter(part.name);
  if (text.empty() && !part.is_array() && part.file_name.value_or("").empty())
    return;  // A blank box.
  if (parameter.kind.data != nullptr) {
    call.sources.push_back(source_of(parameter.name, part));
  } else if (parameter.kind == Parameter::Kind::path) {
    if (!part.file_name) {
      fail(ErrorCode::invalid_argument,
           "{} would name a file on the server; without it, the answer holds the result",
           parameter.name);
    }
    written[parameter.name] = part.content;
    call.values[parameter.name] = parameter.name;
  } else if (parameter.asks_for_output && text.starts_with('.')) {
    call.paths[parameter.name] = file_name_for(parameter.name, text);
  } else if (parameter.asks_for_output && text == "file") {
    in_usual_format.push_back(parameter.name);
  } else {
    call.values[parameter.name] = parameter.parse(text);
  }
}

void FormArguments::read_conversion(const FormPart& part) {
  const std::string name = part.name.substr(0, part.name.find('.'));
  const auto output = std::ranges::find(operation_.outputs, name, &Output::name);
  const DataKind* kind = output != operation_.outputs.end() ? file_kind_of(*output) : nullptr;
  if (kind == nullptr || kind->require_extension == nullptr || output->on_request) {
    fail(ErrorCode::invalid_argument, "{} is no array that {} always gives", quote(name),
         operation_.name);
  }
  if (part.content.view.empty()) return;  // A blank box.
  kind->require_extension(converted[name] = file_name_for(name, part.content.view));
}

}  // namespace inspan
