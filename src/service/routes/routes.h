#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "service/access.h"
#include "service/http.h"
#include "service/jobs.h"
#include "service/store/kernel_store.h"

namespace inspan {

/// The server's parts, each after those that it uses.
struct Service {
  Service(const ServiceSettings& chosen, const HttpServer& server, Database& state,
          SharedBlocks& shared, MemoryBudget& budget)
      : settings(chosen), http(server), database(state), blocks(shared), memory(budget) {}

  const ServiceSettings& settings;
  const HttpServer& http;
  Database& database;
  SharedBlocks& blocks;
  MemoryBudget& memory;
  DiskBudget disk{settings};
  TimeUsed time;
  double start = steady_seconds();
  Log log;
  Metrics metrics;
  Access access{settings, database, http.is_loopback()};
  ArrayStore arrays{settings, memory};
  KernelStore kernels{database};
  JobStore job_store{database, settings.state, &disk};
  WorkerPool workers{settings, blocks};
  Supervisor supervisor{settings, memory, time, workers, blocks};
  Dispatcher dispatcher{{settings, workers, supervisor, time, memory, disk, metrics, log}};
  Jobs jobs{settings, job_store, dispatcher, arrays, disk, metrics, log};
};

using ExchangePtr = std::shared_ptr<Exchange>;

struct Route {
  enum class Kind : std::uint8_t {
    open,   ///< Quick, and needs no key.
    quick,  ///< Runs on the network's thread, unless its body is large.
    slow,
  };

  std::string_view method;
  std::string_view pattern;
  Kind kind;
  /// One of these. The second responds itself, unless it throws.
  HttpResponse (*answer)(Service&, const HttpRequest&) = nullptr;
  void (*answer_later)(Service&, const ExchangePtr&) = nullptr;
  /// Sees the headers and may throw, so that a body is not sent in vain.
  void (*screen)(Service&, const HttpRequest&) = nullptr;
};

// A file each.
std::vector<Route> call_routes();
std::vector<Route> job_routes();
std::vector<Route> array_routes();
std::vector<Route> kernel_routes();
std::vector<Route> inference_routes();
std::vector<Route> status_routes();
std::vector<Route> console_routes();

/// For a built-in operation, or one of the client's kernels. Throws not_found.
WorkerRequest worker_request_for(const Service& service, const std::string& client,
                                 std::string_view name);
/// Throws unless the route's name is such a one, and the body a form.
void screen_form(Service& service, const HttpRequest& request);
/// The request that a screened request holds. Its handles are not yet resolved.
WorkerRequest worker_request_of_form(const Service& service, const HttpRequest& request);

/// Queues the request, and responds with its error or with what `finish` makes of its result.
void run_for(Service& service, const ExchangePtr& exchange, WorkerRequest work,
             std::function<HttpResponse(Content)> finish);

/// From the query. Throws unless it is absent or in the range.
double number_argument(const HttpRequest& request, const char* name, double usual, double min,
                       double max);

/// The server's limits, as a JSON object.
std::string limits_json(const Service& service);

}  // namespace inspan
