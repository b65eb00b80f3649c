#include "service/routes.h"

#include <algorithm>
#include <set>

#include "core/cpu.h"
#include "core/fail.h"
#include "core/text.h"
#include "io/images.h"
#include "io/json.h"
#include "ops/catalog.h"
#include "schedule/device_choice.h"
#include "service/multipart.h"

namespace inspan {
namespace {

constexpr std::string_view kOperationPrefix = "/v1/ops/";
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

std::string call_operation(const HttpRequest& request, RunOptions options) {
  constexpr std::size_t kLongestField = 4096;
  const Operation& operation = find_operation(path_of(request).substr(kOperationPrefix.size()));
  const std::vector<FormPart> form = parse_form(request.content_type, request.body);
  Values arguments;
  std::set<std::string> seen;
  for (const FormPart& part : form) {
    if (!seen.insert(replace_all(part.name, '-', '_')).second) {
      fail(ErrorCode::invalid_argument, "the form has {} twice", quote(part.name));
    }
    if (operation.find_input(part.name) != nullptr) continue;
    if (part.content.size() > kLongestField) {
      fail(ErrorCode::invalid_argument,
           "{} is not an input of {}, and is too long for a parameter; the file goes under {}",
           quote(part.name), operation.name, quote(operation.inputs[0].name));
    }
    if (set_run_option(part, options)) continue;
    const Parameter& parameter = operation.parameter(part.name);
    if (!part.content.empty()) {
      arguments[parameter.name] = parameter.parse(part.content);  // A form's blank box.
    }
  }

  Job job(std::move(options));
  for (const FormPart& part : form) {
    if (operation.find_input(part.name) == nullptr) continue;
    const std::string name =
        part.file_name.empty() ? part.name : fmt::format("{} {}", part.name, quote(part.file_name));
    arguments[part.name] = load_image(part.content, name, job);
  }
  const Values outputs = operation.run(arguments, job);
  return result_json(operation, outputs, job.result());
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

HttpHandlers routes(int threads) {
  const auto answer_early = [](const HttpRequest& request) -> std::optional<HttpResponse> {
    try {
      return screen(request);
    } catch (...) {
      return error_response(current_error());
    }
  };
  const auto answer = [threads](const HttpRequest& request, std::stop_token stop) -> HttpResponse {
    try {
      if (path_of(request) == kDevicesPath) return {.body = devices_json(list_devices())};
      return {.body = call_operation(request, {.threads = threads, .stop = std::move(stop)})};
    } catch (...) {
      return error_response(current_error());
    }
  };
  return {answer_early, answer};
}

}  // namespace inspan
