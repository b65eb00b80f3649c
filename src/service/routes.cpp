#include "service/routes.h"

#include <algorithm>
#include <array>
#include <set>

#include "core/cpu.h"
#include "core/fail.h"
#include "core/text.h"
#include "io/arrays.h"
#include "io/data.h"
#include "io/images.h"
#include "io/json.h"
#include "io/npy.h"
#include "io/structure/files.h"
#include "io/terrain/files.h"
#include "io/video/sources.h"
#include "ops/catalog.h"
#include "ops/detect/cascade.h"
#include "schedule/device_choice.h"
#include "service/multipart.h"

namespace inspan {
namespace {

constexpr std::string_view kOperationPrefix = "/v1/ops/";
constexpr std::string_view kNpyType = "application/x-npy";
constexpr std::string_view kDevicesPath = "/v1/devices";

std::string_view path_of(const HttpRequest& request) {
  return std::string_view(request.target).substr(0, request.target.find('?'));
}

/// A web page can make its visitor's browser call 127.0.0.1, directly or under a name of its own.
bool comes_from_this_machine(const HttpRequest& request) {
  const std::string host = lower_case(request.host);
  const std::string name = host.ends_with(']') ? host : host.substr(0, host.rfind(':'));
  const bool is_local =
      name.empty() || name == "localhost" || name == "127.0.0.1" || name == "[::1]";
  return is_local && (request.origin.empty() || lower_case(request.origin) == "http://" + host);
}

HttpResponse wrong_method(const HttpRequest& request, const char* allowed) {
  HttpResponse response = error_response(
      {ErrorCode::invalid_argument,
       fmt::format("{} takes {}, not {}", quote(path_of(request)), allowed, quote(request.method))},
      405);
  response.allow = allowed;
  return response;
}

std::optional<HttpResponse> screen(const HttpRequest& request) {
  if (!comes_from_this_machine(request)) {
    return error_response(
        {ErrorCode::invalid_argument, "the Host or Origin header names another site"}, 403);
  }
  const std::string_view path = path_of(request);
  if (path.starts_with(kOperationPrefix)) {
    find_operation(path.substr(kOperationPrefix.size()));
    if (request.method != "POST") return wrong_method(request, "POST");
    if (request.target.size() > path.size() + 1) {
      fail(ErrorCode::invalid_argument, "send parameters as form fields, not in the URL");
    }
    if (!lower_case(request.content_type).starts_with("multipart/form-data")) {
      fail(ErrorCode::unsupported_format,
           "send a multipart form, as with curl -F image=@photo.jpg");
    }
    return std::nullopt;
  }

  const bool is_health = path == "/v2/health/ready" || path == "/v2/health/live";
  if (!is_health && path != "/v1/ops" && path != kDevicesPath) {
    fail(ErrorCode::not_found, "there is no route {}; GET /v1/ops lists the operations",
         quote(path));
  }
  if (request.method != "GET" && request.method != "HEAD") {
    return wrong_method(request, "GET, HEAD");
  }
  if (path == kDevicesPath) return std::nullopt;  // Opening the drivers takes time.
  return HttpResponse{.body = is_health ? R"({"ready":true})" : operations_json()};
}

/// False if the field is not one of the options that all operations share.
bool set_run_option(const FormPart& field, RunOptions& options) {
  if (field.name == "devices") {
    options.devices = field.content;
  } else if (field.name == "split") {
    options.split = parse_split(field.content);
  } else if (field.name == "policy") {
    if (!field.content.empty()) options.policy = field.content;
  } else if (field.name == "priority") {
    options.priority = parse_priority(field.content);
  } else if (field.name == "threads") {
    options.threads = std::min(options.threads, parse_threads(field.content));
  } else if (field.name == "profile") {
    options.profile =
        std::get<bool>(Parameter{.name = field.name, .help = {}}.parse(field.content));
  } else {
    return false;
  }
  return true;
}

bool is_setting(const Operation& operation, const FormPart& part) {
  constexpr std::array<std::string_view, 6> kOptions = {"devices",  "split",   "policy",
                                                        "priority", "threads", "profile"};
  if (operation.find_input(part.name) != nullptr) return false;
  if (operation.named_arrays() == nullptr) return true;
  return part.file_name.empty() &&
         (std::ranges::count(kOptions, part.name) > 0 ||
          std::ranges::count(operation.parameters, part.name, &Parameter::name) > 0);
}

constexpr std::size_t kLongestField = 4096;

/// An uploaded file, or a name. A client never names a path on this machine.
Value read_cascade(const FormPart& part) {
  if (trim(part.content).empty() && part.file_name.empty()) return {};
  if (!part.file_name.empty() || part.content.find('<') != std::string_view::npos) {
    return parse_cascade(part.content, fmt::format("cascade {}", quote(part.file_name)));
  }
  return installed_cascade(trim(part.content.substr(0, kLongestField)));
}

void read_setting(const Operation& operation, const FormPart& part, Values& arguments,
                  RunOptions& options) {
  const auto named = std::ranges::find(operation.parameters, part.name, &Parameter::name);
  if (named != operation.parameters.end() && named->kind == Parameter::Kind::cascade) {
    arguments[part.name] = read_cascade(part);
    return;
  }
  if (named != operation.parameters.end() && named->is_data()) {
    arguments[part.name] = data_of_bytes(*named, part.content);
    return;
  }
  if (part.content.size() > kLongestField) {
    fail(ErrorCode::invalid_argument,
         "{} is not an input of {}, and is too long for a parameter; the file goes under {}",
         quote(part.name), operation.name, quote(operation.inputs[0].name));
  }
  if (set_run_option(part, options)) return;
  const Parameter& parameter = operation.parameter(part.name);
  if (parameter.kind == Parameter::Kind::path) {
    fail(ErrorCode::invalid_argument,
         "{} would name a file on the server; without it, the answer holds the result",
         parameter.name);
  }
  if (!part.content.empty()) {
    arguments[parameter.name] = parameter.parse(part.content);  // A form's blank box.
  }
}

void read_input(const Operation& operation, const FormPart& part, Values& arguments, Job& job) {
  const Input* input = operation.find_input(part.name);
  const std::string label = input != nullptr ? part.name : quote(part.name);
  const std::string name =
      part.file_name.empty() ? label : fmt::format("{} {}", label, quote(part.file_name));
  if (input == nullptr || input->kind == Input::Kind::named_arrays) {
    Value& arrays =
        arguments.try_emplace(operation.named_arrays()->name, NamedArrays()).first->second;
    const std::optional<Expr> number =
        part.file_name.empty() ? plain_number(part.content.substr(0, 4096)) : std::nullopt;
    std::get<NamedArrays>(arrays).emplace(
        part.name, number ? *number : Expr(load_array(part.content, name, job)));
  } else if (input->kind == Input::Kind::terrain) {
    arguments[part.name] = terrain_of_bytes(part.content, name);
  } else if (input->kind == Input::Kind::structure) {
    arguments[part.name] = structure_of_bytes(part.content, part.file_name);
  } else if (input->kind == Input::Kind::structures) {
    Value& listed = arguments.try_emplace(part.name, std::vector<Structure>()).first->second;
    std::get<std::vector<Structure>>(listed).push_back(
        structure_of_bytes(part.content, part.file_name));
  } else if (input->kind == Input::Kind::index) {
    arguments[part.name] = StructureIndex::from_bytes(std::string(part.content));
  } else if (input->kind == Input::Kind::text || input->kind == Input::Kind::document) {
    arguments[part.name] = std::string(part.content);
  } else if (input->kind == Input::Kind::image_or_video) {
    const auto workers = operation.setting<std::int64_t>(arguments, "workers");
    if (workers > job.threads()) arguments["workers"] = std::int64_t{job.threads()};
    const ImageOrVideo opened = open_contents(part.content, name, operation, arguments, job);
    hand_over(opened, {}, {}, operation, arguments, job);
  } else {
    arguments[part.name] = load_image(part.content, name, job);
  }
}

/// A short request could otherwise ask for all the memory.
void refuse_vast_grids(const Values& outputs) {
  for (const auto& [name, value] : outputs) {
    const auto* terrain = std::get_if<Terrain>(&value);
    const Grid grid = terrain != nullptr ? terrain->source()->grid.value_or(Grid()) : Grid();
    if (grid.rows * grid.columns <= std::size_t{1} << 24U) continue;
    fail(ErrorCode::too_large, "{} would have {} x {} cells; the limit is 2^24", name, grid.rows,
         grid.columns);
  }
}

HttpResponse call_operation(const HttpRequest& request, RunOptions options) {
  const Operation& operation = find_operation(path_of(request).substr(kOperationPrefix.size()));
  const std::vector<FormPart> form = parse_form(request.content_type, request.body);
  Values settings;
  std::set<std::string> seen;
  for (const FormPart& part : form) {
    const Input* input = operation.find_input(part.name);
    const bool may_repeat = input != nullptr && input->kind == Input::Kind::structures;
    if (!seen.insert(replace_all(part.name, '-', '_')).second && !may_repeat) {
      fail(ErrorCode::invalid_argument, "the form has {} twice", quote(part.name));
    }
    if (is_setting(operation, part)) read_setting(operation, part, settings, options);
  }

  Job job(std::move(options));
  Values arguments = std::move(settings);  // After the job, which a video among them refers to.
  for (const FormPart& part : form) {
    if (!is_setting(operation, part)) read_input(operation, part, arguments, job);
  }
  Values outputs = operation.run(arguments, job);
  refuse_vast_grids(outputs);
  PictureFiles(operation, {}).stage(outputs, job);
  const auto* main = std::get_if<Array>(&outputs.at(operation.outputs[0].name));
  if (main != nullptr && lower_case(trim(request.accept)) == kNpyType) {
    return {.body = encode_npy(*main), .content_type = std::string(kNpyType)};
  }
  return {.body = result_json(operation, outputs, job.result())};
}

unsigned status_for(ErrorCode code) {
  switch (code) {
    case ErrorCode::not_found:
      return 404;
    case ErrorCode::too_large:
      return 413;
    case ErrorCode::unsupported_format:
      return 415;
    case ErrorCode::out_of_memory:
    case ErrorCode::cancelled:
      return 503;
    default:
      return is_callers_fault(code) ? 400 : 500;
  }
}

}  // namespace

HttpResponse error_response(const Error& error, unsigned status) {
  return {.status = status != 0 ? status : status_for(error.code()), .body = error_json(error)};
}

HttpHandlers routes(const RunOptions& defaults) {
  const auto answer_early = [](const HttpRequest& request) -> std::optional<HttpResponse> {
    try {
      return screen(request);
    } catch (...) {
      return error_response(current_error());
    }
  };
  const auto answer = [defaults](const HttpRequest& request, std::stop_token stop) -> HttpResponse {
    try {
      if (path_of(request) == kDevicesPath) return {.body = devices_json(list_devices())};
      RunOptions options = defaults;
      options.stop = std::move(stop);
      return call_operation(request, std::move(options));
    } catch (...) {
      return error_response(current_error());
    }
  };
  return {answer_early, answer};
}

}  // namespace inspan
