// Operations that are answered in the same request.

#include <algorithm>

#include "core/fail.h"
#include "ops/catalog.h"
#include "report/json.h"
#include "service/routes/routes.h"

namespace inspan {
namespace {

HttpResponse list_operations(Service& service, const HttpRequest& request) {
  const auto kernels = service.kernels.list(request.client);
  std::vector<const Operation*> own;
  own.reserve(kernels.size());
  for (const auto& kernel : kernels) own.push_back(&kernel->operation());
  std::string json = operations_json(own);
  json.insert(json.size() - 1, R"(,"limits":)" + limits_json(service));
  return json_response(std::move(json));
}

HttpResponse describe_operation(Service& service, const HttpRequest& request) {
  return json_response(
      operation_json(worker_request_for(service, request.client, request.captures[0]).operation()));
}

void call(Service& service, const ExchangePtr& exchange) {
  run_for(service, exchange, worker_request_of_form(service, exchange->request),
          [](Content content) { return HttpResponse{200, std::move(content)}; });
}

}  // namespace

WorkerRequest worker_request_for(const Service& service, const std::string& client,
                                 std::string_view name) {
  if (auto kernel = service.kernels.find(client, name)) {
    return {.operation_name = kernel->definition().name, .kernel = std::move(kernel)};
  }
  const std::size_t at = name.find('@');
  const Operation& operation = find_operation(
      service.kernels.find(client, name.substr(0, at)) != nullptr ? name : name.substr(0, at));
  if (at != std::string_view::npos &&
      parse_number<std::int64_t>(name.substr(at + 1)) != operation.version) {
    fail(ErrorCode::not_found, "{} has only the version {}", operation.name, operation.version);
  }
  return {.operation_name = operation.name};
}

void screen_form(Service& service, const HttpRequest& request) {
  worker_request_for(service, request.client, request.captures[0]);
  if (!request.query.empty())
    fail(ErrorCode::invalid_argument, "send parameters as form fields, not in the URL");
  if (!lower_case(request.header("content-type")).starts_with(kFormType)) {
    fail(ErrorCode::unsupported_format, "send a multipart form, as with curl -F image=@photo.jpg");
  }
}

WorkerRequest worker_request_of_form(const Service& service, const HttpRequest& request) {
  WorkerRequest work = worker_request_for(service, request.client, request.captures[0]);
  work.form = parse_form(request.header("content-type"), request.body);
  const std::string accepted = lower_case(request.header("accept"));
  if ((accepted == kNpyType || accepted == kFormType) &&
      find_part(work.form, "format") == nullptr) {
    work.form.push_back({"format", accepted == kNpyType ? "npy" : "multipart"});
  }
  return work;
}

void run_for(Service& service, const ExchangePtr& exchange, WorkerRequest work,
             std::function<HttpResponse(Content)> finish) {
  const HttpRequest& request = exchange->request;
  service.dispatcher.require_room(request.client);
  service.arrays.resolve(request.client, work.form);
  service.dispatcher.require_allowed(work);
  const CallOptions options(work.operation(), work.form);
  work.format = options.format.value_or(work.format);
  if (options.keeps) work.keep_as = random_hex(24);
  const double seconds =
      std::min(options.deadline_seconds.value_or(INFINITY), service.settings.call_seconds);
  service.dispatcher.submit(std::make_shared<Ticket>(
      Ticket{.client = request.client,
             .id = request.id,
             .work = std::move(work),
             .priority = options.run.priority != 0 ? options.run.priority : Ticket::kUsualPriority,
             .deadline = steady_seconds() + seconds,
             .is_cancelled = [exchange] { return exchange->is_abandoned.load(); },
             .input = request.memory,
             .on_end =
                 [&service, exchange, finish = std::move(finish)](WorkerResponse response) {
                   try {
                     if (response.error) return exchange->respond(error_response(*response.error));
                     service.arrays.add(exchange->request.client, response.kept);
                     exchange->respond(finish(std::move(response.content)));
                   } catch (...) {
                     exchange->respond(error_response(current_error()));
                   }
                 }}));
}

std::vector<Route> call_routes() {
  return {{"GET", "/v1/ops", Route::Kind::slow, list_operations},
          {"GET", "/v1/ops/{name}", Route::Kind::quick, describe_operation},
          {"POST", "/v1/ops/{name}", Route::Kind::quick, nullptr, call, screen_form}};
}

}  // namespace inspan
