#include "service/workers/form_arguments.h"

#include <algorithm>
#include <cctype>

#include "core/fail.h"
#include "core/text.h"
#include "io/arrays.h"
#include "io/data.h"
#include "io/images.h"
#include "io/npy.h"
#include "io/structure/files.h"
#include "io/terrain/files.h"
#include "ops/detect/cascade.h"
#include "service/order.h"

namespace inspan {
namespace {

constexpr std::size_t kLongestField = 4096;

std::string label_of(const FormPart& part, bool is_known) {
  const std::string name = is_known ? part.name : quote(part.name);
  return part.file_name.value_or("").empty()
             ? name
             : fmt::format("{} {}", name, quote(part.file_name.value_or("")));
}

/// An uploaded file, or the name of an installed one.
Cascade read_cascade(const FormPart& part) {
  const std::string_view text = part.content.view;
  if (part.file_name || text.find('<') != std::string_view::npos)
    return parse_cascade(text, label_of(part, true));
  return installed_cascade(trim(text.substr(0, kLongestField)));
}

Array any_array(const FormPart& part, const std::string& label, Job& job) {
  if (part.is_array()) return part.array();
  if (!part.content.view.starts_with(kNpyMagic)) return load_image(part.content.view, label, job);
  return read_named(label, job, [&] { return decode_npy(part.content.view, part.content.owner); });
}

Array image_of(const FormPart& part, Job& job) {
  return part.is_array() ? part.array() : load_image(part.content.view, label_of(part, true), job);
}

Structure structure_of(const FormPart& part) {
  return part.is_array() ? Structure::coordinates(part.array())
                         : structure_of_bytes(part.content.view, part.file_name.value_or(""));
}

}  // namespace

FormArguments::FormArguments(const Operation& operation, const Form& form, Job& job)
    : operation_(operation), form_(form), job_(job) {
  for (const FormPart& part : form) {
    if (is_parameter(part)) read_parameter(part);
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
                          (named->is_data() || named->kind == Parameter::Kind::cascade ||
                           named->kind == Parameter::Kind::path);
  if (!takes_file && text.size() > kLongestField) {
    fail(ErrorCode::invalid_argument, "{} is not an input of {}, and is too long for a parameter{}",
         quote(part.name), operation_.name,
         operation_.inputs.empty() ? ""
                                   : "; the file goes under " + quote(operation_.inputs[0].name));
  }
  const Parameter& parameter = operation_.parameter(part.name);
  if (text.empty() && !part.is_array() && part.file_name.value_or("").empty())
    return;  // A blank box.
  Value& value = values[parameter.name];
  if (parameter.kind == Parameter::Kind::cascade) {
    value = read_cascade(part);
  } else if (parameter.kind == Parameter::Kind::image) {
    value = image_of(part, job_);
  } else if (parameter.is_data()) {
    value =
        part.is_array() ? data_of_array(parameter, part.array()) : data_of_bytes(parameter, text);
  } else if (parameter.kind == Parameter::Kind::path) {
    if (!part.file_name) {
      fail(ErrorCode::invalid_argument,
           "{} would name a file on the server; without it, the answer holds the result",
           parameter.name);
    }
    written[parameter.name] = part.content;
    value = parameter.name;
  } else if (parameter.asks_for_output && text.starts_with('.')) {
    ask_for_file(parameter, text);
  } else {
    value = parameter.parse(text);
  }
}

void FormArguments::ask_for_file(const Parameter& parameter, std::string_view extension) {
  constexpr std::size_t kLongestExtension = 16;
  const auto is_plain = [](unsigned char letter) { return std::isalnum(letter) != 0; };
  if (extension.size() > kLongestExtension || !std::ranges::all_of(extension.substr(1), is_plain)) {
    fail(ErrorCode::invalid_argument, "{} must be true, false or an extension such as .png, not {}",
         parameter.name, quote(extension));
  }
  pictures[parameter.name] = parameter.name + std::string(extension);
  values[parameter.name] = true;
}

Value FormArguments::load(const Input& input, const FormPart& part) {
  using Kind = Input::Kind;
  const std::string_view bytes = part.content.view;
  const std::string label = label_of(part, true);
  if (part.is_array() &&
      (input.kind == Kind::index || input.kind == Kind::text || input.kind == Kind::document)) {
    fail(ErrorCode::invalid_argument, "{} cannot be an array", input.name);
  }
  switch (input.kind) {
    case Kind::terrain:
      return part.is_array() ? Terrain::grid(part.array()) : terrain_of_bytes(bytes, label);
    case Kind::structure:
      return structure_of(part);
    case Kind::index:
      return StructureIndex::from_bytes(std::string(bytes));
    case Kind::text:
    case Kind::document:
      return std::string(bytes);
    case Kind::image:
      return image_of(part, job_);
    default:
      return any_array(part, label, job_);
  }
}

std::optional<ImageOrVideo> FormArguments::load_inputs() {
  std::optional<ImageOrVideo> opened;
  for (const FormPart& part : form_) {
    if (is_parameter(part) || CallOptions::has(operation_, part)) continue;
    const Input* input = operation_.find_input(part.name);
    if (input == nullptr || input->kind == Input::Kind::named_arrays) {
      Value& arrays =
          values.try_emplace(operation_.named_arrays()->name, NamedArrays()).first->second;
      const bool may_be_number = !part.is_array() && part.content.view.size() <= kLongestField;
      const std::optional<Expr> number =
          may_be_number ? plain_number(part.content.view) : std::nullopt;
      std::get<NamedArrays>(arrays).emplace(
          part.name, number ? *number : Expr(any_array(part, label_of(part, false), job_)));
    } else if (input->kind == Input::Kind::structures) {
      Value& listed = values.try_emplace(part.name, std::vector<Structure>()).first->second;
      std::get<std::vector<Structure>>(listed).push_back(structure_of(part));
    } else if (input->kind == Input::Kind::images) {
      Value& listed = values.try_emplace(part.name, std::vector<Array>()).first->second;
      std::get<std::vector<Array>>(listed).push_back(image_of(part, job_));
    } else if (input->kind == Input::Kind::image_or_video) {
      if (operation_.setting<std::int64_t>(values, "workers") > job_.threads())
        values["workers"] = std::int64_t{job_.threads()};
      if (is_mjpeg_name(part.file_name.value_or(""))) values["video"] = true;
      opened = part.is_array() ? open_array(part.array(), operation_, values)
                               : open_contents(part.content.view, label_of(part, true), operation_,
                                               values, job_);
    } else {
      values[part.name] = load(*input, part);
    }
  }
  return opened;
}

}  // namespace inspan
