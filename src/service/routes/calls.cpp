// Operations that are answered in the same request.

#include <algorithm>

#include "core/fail.h"
#include "io/json.h"
#include "ops/catalog.h"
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
      operation_json(order_for(service, request.client, request.captures[0]).operation()));
}

void call(Service& service, const ExchangePtr& exchange) {
  run_for(service, exchange, order_of_form(service, exchange->request),
          [](Content content) { return HttpResponse{200, std::move(content)}; });
}

}  // namespace

Order order_for(const Service& service, const std::string& client, std::string_view name) {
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
  order_for(service, request.client, request.captures[0]);
  if (!request.query.empty())
    fail(ErrorCode::invalid_argument, "send parameters as form fields, not in the URL");
  if (!lower_case(request.header("content-type")).starts_with(kFormType)) {
    fail(ErrorCode::unsupported_format, "send a multipart form, as with curl -F image=@photo.jpg");
  }
}

Order order_of_form(const Service& service, const HttpRequest& request) {
  Order order = order_for(service, request.client, request.captures[0]);
  order.form = parse_form(request.header("content-type"), request.body);
  const std::string accepted = lower_case(request.header("accept"));
  if ((accepted == kNpyType || accepted == kFormType) &&
      find_part(order.form, "format") == nullptr) {
    order.form.push_back({"format", accepted == kNpyType ? "npy" : "multipart"});
  }
  return order;
}

void run_for(Service& service, const ExchangePtr& exchange, Order order,
             std::function<HttpResponse(Content)> finish) {
  const HttpRequest& request = exchange->request;
  service.dispatcher.require_room(request.client);
  service.arrays.resolve(request.client, order.form);
  const CallOptions options(order.operation(), order.form);
  order.format = options.format.value_or(order.format);
  if (options.keeps) order.keep_as = random_hex(24);
  const double seconds =
      std::min(options.deadline_seconds.value_or(INFINITY), service.settings.call_seconds);
  service.dispatcher.submit(std::make_shared<Ticket>(
      Ticket{.client = request.client,
             .id = request.id,
             .order = std::move(order),
             .priority = options.run.priority != 0 ? options.run.priority : Ticket::kUsualPriority,
             .deadline = steady_seconds() + seconds,
             .is_cancelled = [exchange] { return exchange->is_abandoned.load(); },
             .on_end =
                 [&service, exchange, finish = std::move(finish)](Outcome outcome) {
                   try {
                     if (outcome.error) return exchange->respond(error_response(*outcome.error));
                     service.arrays.add(exchange->request.client, outcome.kept);
                     exchange->respond(finish(std::move(outcome.content)));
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
