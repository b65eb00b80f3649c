// What the server says of itself: health, load, metrics and its contract.

#include <unistd.h>

#include "io/json_tree.h"
#include "service/clients.h"
#include "service/routes/openapi.h"
#include "service/routes/routes.h"
#include "service/workers/usage.h"

namespace inspan {
namespace {

// A server that drains has closed its port, so one that answers is ready.
HttpResponse say_healthy(Service& /*service*/, const HttpRequest& /*request*/) {
  return json_response(R"({"live":true,"ready":true})");
}

HttpResponse show_devices(Service& service, const HttpRequest& /*request*/) {
  return json_response(service.workers.devices_json());
}

HttpResponse show_status(Service& service, const HttpRequest& request) {
  const Dispatcher::Load load = service.dispatcher.load();
  const Metrics::Totals totals = service.metrics.totals();
  return json_response(dump({{"version", version()},
                             {"client", client_name(request.client)},
                             {"client_seconds", service.time.total_of(request.client)},
                             {"memory_bytes", service.memory.used()},
                             {"uptime_seconds", steady_seconds() - service.start},
                             {"workers", service.settings.workers},
                             {"running", load.running},
                             {"queued", load.queued},
                             {"calls", totals.calls},
                             {"busy_seconds", totals.busy_seconds},
                             {"workers_lost", totals.lost_workers}}));
}

std::string token_metrics(Service& service) {
  Metrics::Samples tokens;
  Metrics::Samples holders;
  try {
    const Json list = parse_json_object(service.workers.devices_json(), "the list of devices");
    for (const Json& device : list.at("devices")) {
      if (device.at("id") == "cpu") continue;
      const std::string label = "device=" + dump(device.at("id"));
      if (device.at("tokens").is_number()) tokens[label] = device.at("tokens");
      holders[label] = static_cast<double>(device.at("holders").size());
    }
  } catch (const Error&) {
    return "";  // The other metrics matter most just when a driver is in trouble.
  }
  return Metrics::family("inspan_device_tokens", "gauge", "How many may use a device at once.",
                         tokens) +
         Metrics::family("inspan_device_holders", "gauge", "How many are using it, in any process.",
                         holders);
}

HttpResponse show_metrics(Service& service, const HttpRequest& /*request*/) {
  const auto gauge = [](const char* name, const char* help, std::size_t value) {
    return Metrics::family(name, "gauge", help, {{"", static_cast<double>(value)}});
  };
  const Dispatcher::Load load = service.dispatcher.load();
  return {
      200,
      {"text/plain; version=0.0.4; charset=utf-8",
       {service.metrics.text() + gauge("inspan_queued", "Calls and jobs that wait.", load.queued) +
        gauge("inspan_running", "Calls and jobs that run.", load.running) +
        gauge("inspan_connections", "Open connections.", service.http.connections()) +
        gauge("inspan_memory_bytes", "All that counts against the budget.", service.memory.used()) +
        gauge("inspan_kept_bytes", "In arrays that clients keep.", service.arrays.bytes()) +
        gauge("process_resident_memory_bytes", "Of the server, without its workers.",
              ResidentBytes(getpid()).all) +
        token_metrics(service)}}};
}

HttpResponse show_contract(Service& service, const HttpRequest& request) {
  std::vector<const Operation*> own;
  const auto kernels = service.kernels.list(request.client);
  for (const auto& kernel : kernels) {
    if (!own.empty() && own.back()->name == kernel->definition().name)
      own.pop_back();  // An earlier version.
    own.push_back(&kernel->operation());
  }
  return json_response(openapi_json(own, limits_json(service)));
}

}  // namespace

std::string limits_json(const Service& service) {
  const ServiceSettings& settings = service.settings;
  return dump({{"body_bytes", settings.body_bytes},
               {"result_bytes", settings.result_bytes()},
               {"memory_bytes", settings.memory_bytes},
               {"memory_budget_bytes", settings.budget_bytes},
               {"form_parts", kMaxFormParts},
               {"json_depth", kDeepestJson},
               {"requests_per_second", service.access.rate()},
               {"queue", settings.queue},
               {"threads", settings.threads},
               {"call_seconds", settings.call_seconds},
               {"job_seconds", settings.job_seconds},
               {"expiry_seconds", settings.expiry_seconds},
               {"storage_bytes", settings.storage_bytes},
               {"array_bytes", settings.array_bytes},
               {"arrays", ArrayStore::kMaxForClient},
               {"kernels", settings.has_kernels ? KernelStore::kMaxForClient : 0},
               {"kernel_seconds", settings.kernel_seconds},
               {"kernel_memory_bytes", settings.kernel_memory_bytes}});
}

std::vector<Route> status_routes() {
  using Kind = Route::Kind;
  return {{"GET", "/v2/health/live", Kind::open, say_healthy},
          {"GET", "/v2/health/ready", Kind::open, say_healthy},
          {"GET", "/v1/status", Kind::quick, show_status},
          {"GET", "/v1/devices", Kind::slow, show_devices},
          {"GET", "/metrics", Kind::slow, show_metrics},
          {"GET", "/openapi.json", Kind::slow, show_contract}};
}

}  // namespace inspan
