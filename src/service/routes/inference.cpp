// The Open Inference Protocol's routes. Each operation and kernel is a model.

#include "core/fail.h"
#include "ops/catalog.h"
#include "service/routes/routes.h"
#include "service/routes/tensors.h"

namespace inspan {
namespace {

WorkerRequest model_of(const Service& service, const HttpRequest& request) {
  return worker_request_for(service, request.client, join(request.captures, "@"));
}

HttpResponse describe_server(Service& /*service*/, const HttpRequest& /*request*/) {
  return json_response(fmt::format(
      R"({{"name":"inspan","version":"{}","extensions":["binary_tensor_data","parameters"]}})",
      version()));
}

HttpResponse describe_model(Service& service, const HttpRequest& request) {
  const WorkerRequest work = model_of(service, request);
  std::vector<std::string> versions;
  if (work.kernel == nullptr) versions.push_back(std::to_string(work.operation().version));
  for (const auto& kernel : service.kernels.list(request.client)) {
    if (kernel->definition().name == work.operation_name)
      versions.push_back(std::to_string(kernel->definition().version));
  }
  return json_response(model_json(work.operation(), versions));
}

HttpResponse say_ready(Service& service, const HttpRequest& request) {
  return json_response(
      fmt::format(R"({{"name":"{}","ready":true}})", model_of(service, request).operation_name));
}

HttpResponse list_models(Service& service, const HttpRequest& request) {
  std::vector<std::string> models;
  const auto add = [&](const Operation& model) {
    models.push_back(fmt::format(R"({{"name":"{}","version":"{}","state":"READY"}})", model.name,
                                 model.version));
  };
  for (const Operation* operation : operations()) add(*operation);
  for (const auto& kernel : service.kernels.list(request.client)) add(kernel->operation());
  return json_response("[" + join(models, ",") + "]");
}

void screen_model(Service& service, const HttpRequest& request) {
  model_of(service, request);
}

void infer(Service& service, const ExchangePtr& exchange) {
  const HttpRequest& request = exchange->request;
  const WorkerRequest model = model_of(service, request);
  const std::string_view length = request.header("inference-header-content-length");
  const std::size_t json_bytes = length.empty()
                                     ? request.body.view.size()
                                     : parse_number<std::size_t>(length).value_or(SIZE_MAX);
  // A digit and a comma become a node, a pointer and an element of eight bytes.
  constexpr std::size_t kParsedBytes = 24;
  const std::size_t body_bytes = request.body.view.size();
  const bool is_counted =
      request.memory != nullptr && json_bytes <= std::min(body_bytes, kLargestJson);
  if (is_counted) request.memory->ask_for(body_bytes + kParsedBytes * json_bytes);
  InferenceRequest asked(model.operation(), request.body, json_bytes);
  if (is_counted) {
    std::size_t copied = 0;
    for (const FormPart& part : asked.form)
      copied += sizeof part + part.name.size() +
                (part.content.owner == request.body.owner ? 0 : part.content.view.size());
    request.memory->resize(body_bytes + copied);
  }
  WorkerRequest work = model;
  work.form = std::exchange(asked.form, {});
  work.format = WorkerRequest::Format::multipart;
  const std::string& main = model.operation().outputs[0].name;
  work.becomes_json = asked.outputs.empty()
                          ? !asked.is_binary
                          : std::ranges::count(asked.outputs, std::pair(main, false)) > 0;
  run_for(
      service, exchange, std::move(work),
      [&service, client = request.client, model, asked = std::move(asked)](const Content& content) {
        // The answer is made here, in copies. As text, a byte may take four.
        const bool has_text =
            asked.outputs.empty()
                ? !asked.is_binary
                : !std::ranges::all_of(asked.outputs, &std::pair<std::string, bool>::second);
        MemoryBudget::Hold writing(service.memory, client, MemoryBudget::Use::transfer);
        writing.ask_for(has_text ? 12 * size_of(content.pieces) : 0);
        const Answer answer =
            read_answer(model.operation(), parse_form(content.type, joined(content.pieces)));
        return inference_response(model.operation(), asked, answer);
      });
}

}  // namespace

std::vector<Route> inference_routes() {
  constexpr Route::Kind kQuick = Route::Kind::quick;
  return {
      {"GET", "/v2", kQuick, describe_server},
      {"POST", "/v2/repository/index", kQuick, list_models},
      {"GET", "/v2/models/{name}", kQuick, describe_model},
      {"GET", "/v2/models/{name}/versions/{version}", kQuick, describe_model},
      {"GET", "/v2/models/{name}/ready", kQuick, say_ready},
      {"GET", "/v2/models/{name}/versions/{version}/ready", kQuick, say_ready},
      {"POST", "/v2/models/{name}/infer", kQuick, nullptr, infer, screen_model},
      {"POST", "/v2/models/{name}/versions/{version}/infer", kQuick, nullptr, infer, screen_model}};
}

}  // namespace inspan
