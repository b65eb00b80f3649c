#include "service/routes/router.h"

#include <algorithm>
#include <cctype>

#include "core/fail.h"
#include "io/gzip.h"
#include "service/clients.h"

namespace inspan {
namespace {

const std::vector<Route>& all_routes() {
  static const std::vector<Route> routes = [] {
    std::vector<Route> all;
    for (const auto& some : {call_routes(), job_routes(), array_routes(), kernel_routes(),
                             inference_routes(), status_routes(), console_routes()}) {
      all.insert(all.end(), some.begin(), some.end());
    }
    return all;
  }();
  return routes;
}

bool matches(std::string_view pattern, std::string_view path, std::vector<std::string>& captures) {
  captures.clear();
  for (std::size_t brace = pattern.find('{'); brace != std::string_view::npos;
       brace = pattern.find('{')) {
    if (!path.starts_with(pattern.substr(0, brace))) return false;
    const std::string_view segment = path.substr(0, path.find('/', brace)).substr(brace);
    if (segment.empty()) return false;
    captures.push_back(percent_decoded(segment));
    path.remove_prefix(brace + segment.size());
    pattern.remove_prefix(pattern.find('}') + 1);
  }
  return pattern == path;
}

/// The client's own, if that is fit for a header and a log.
std::string id_for(const HttpRequest& request) {
  static const std::string prefix = random_hex(8);
  static std::uint64_t count = 0;
  const std::string_view given = request.header("x-request-id");
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 || letter == '-' || letter == '_' || letter == '.';
  };
  const bool is_fit = !given.empty() && given.size() <= 128 && std::ranges::all_of(given, is_plain);
  return is_fit ? std::string(given) : fmt::format("{}-{}", prefix, ++count);
}

std::optional<HttpResponse> screen(Service& service, HttpRequest& request) {
  request.id = id_for(request);
  service.access.check_site(request);
  const std::string_view method =
      request.method == "HEAD" ? std::string_view("GET") : request.method;
  std::vector<std::string> allowed;
  for (const Route& route : all_routes()) {
    if (!matches(route.pattern, request.path, request.captures)) continue;
    allowed.emplace_back(route.method == "GET" ? "GET, HEAD" : route.method);
    if (route.method != method) continue;
    request.route = &route;
    if (route.kind != Route::Kind::open) request.client = service.access.admit(request);
    if (route.screen != nullptr) route.screen(service, request);
    if (method == "POST") return std::nullopt;
    const bool has_body =
        parse_number<std::size_t>(request.header("content-length")) > std::size_t{4096} ||
        !request.header("transfer-encoding").empty();
    if (has_body) fail(ErrorCode::invalid_argument, "{} takes no body", request.method);
    return std::nullopt;
  }
  if (allowed.empty())
    fail(ErrorCode::not_found, "there is no route {}; GET /openapi.json lists them",
         quote(request.path));
  HttpResponse response = error_response(
      {ErrorCode::invalid_argument, fmt::format("{} takes {}, not {}", quote(request.path),
                                                join(allowed, ", "), quote(request.method))},
      405);
  response.headers.emplace_back("Allow", join(allowed, ", "));
  return response;
}

/// For the exception being handled.
HttpResponse failure_response(const Service& service) {
  HttpResponse response = error_response(current_error());
  if (response.status == 429) {
    response.headers = {
        {"Retry-After",
         fmt::format("{:.0f}", std::clamp(service.dispatcher.load().usual_seconds, 1.0, 30.0))}};
  }
  return response;
}

Bytes room_for(Service& service, const HttpRequest& request, std::size_t bytes) {
  // Tensors follow the JSON, and need no copy if they are aligned.
  return service.blocks.acquire(
      bytes,
      parse_number<std::uint32_t>(request.header("inference-header-content-length")).value_or(0));
}

void unpack(Service& service, HttpRequest& request) {
  const std::string encoding = lower_case(request.header("content-encoding"));
  if (encoding.empty() || encoding == "identity" || request.memory == nullptr) return;
  if (encoding != "gzip" && encoding != "deflate") {
    fail(ErrorCode::unsupported_format, "Content-Encoding must be gzip or deflate, not {}",
         quote(encoding));
  }
  Job job({.threads = 1});
  try {
    // It is measured first, so that it takes no memory before it has been granted.
    std::size_t bytes = 0;
    gunzip(request.body.view, service.settings.body_bytes, job,
           [&](std::string_view piece) { bytes += piece.size(); });
    request.memory->ask_for(request.memory->bytes() + bytes);
    const Bytes room = room_for(service, request, bytes);
    char* to = SharedBlocks::writable(room);
    gunzip(request.body.view, bytes, job,
           [&](std::string_view piece) { to += piece.copy(to, piece.size()); });
    request.body = room;
    request.memory->resize(bytes);
  } catch (const Error& error) {
    fail(error.code(), "the body: {}", error.what());
  }
}

bool is_revoked(const HttpRequest& request) {
  return request.memory != nullptr && request.memory->is_revoked();
}

void answer(Service& service, const ExchangePtr& exchange) {
  const Route& route = *exchange->request.route;
  try {
    if (exchange->is_abandoned) fail(ErrorCode::cancelled, "cancelled");
    if (is_revoked(exchange->request))
      fail(ErrorCode::busy, "your requests passed your share of the server's memory");
    unpack(service, exchange->request);
    route.answer != nullptr ? exchange->respond(route.answer(service, exchange->request))
                            : route.answer_later(service, exchange);
  } catch (...) {
    exchange->respond(failure_response(service));
  }
}

void record(Service& service, const HttpRequest& request, unsigned status, std::size_t bytes) {
  service.metrics.count_request(request.route != nullptr ? request.route->pattern : "none", status);
  if (service.settings.is_quiet && status < 400) return;
  service.log.write(
      status >= 500 ? "error" : "info", "request",
      {{"id", request.id},
       {"client", client_name(request.client)},
       {"peer", request.peer},
       {"method", std::string_view(request.method).substr(0, 16)},
       {"path", std::string_view(request.path).substr(0, 200)},
       {"status", status},
       {"bytes_in", request.body.view.size()},
       {"bytes_out", bytes},
       {"seconds",
        request.start > 0 ? std::round((steady_seconds() - request.start) * 1e6) / 1e6 : 0}});
}

}  // namespace

HttpHandlers route_requests(Service& service, IoPool& io_pool, IoPool& unpackers) {
  return {
      .is_removed = [&](const std::string& client) { return service.access.is_removed(client); },
      .screen = [&](HttpRequest& request) -> std::optional<HttpResponse> {
        try {
          return screen(service, request);
        } catch (...) {
          return failure_response(service);
        }
      },
      .room_for = [&](const HttpRequest& request,
                      std::size_t bytes) { return room_for(service, request, bytes); },
      .handle =
          [&](const ExchangePtr& exchange) {
            const HttpRequest& request = exchange->request;
            const bool is_packed = !request.header("content-encoding").empty();
            const bool is_quick = request.route->kind != Route::Kind::slow &&
                                  request.body.view.size() < SharedBlocks::kSmallest && !is_packed;
            if (is_quick) return answer(service, exchange);
            (is_packed ? unpackers : io_pool)
                .add(request.client, {[&service, exchange] { answer(service, exchange); },
                                      [exchange] {
                                        return exchange->is_abandoned ||
                                               is_revoked(exchange->request);
                                      }});
          },
      .on_answered = [&](const HttpRequest& request, unsigned status,
                         std::size_t bytes) { record(service, request, status, bytes); },
      .on_signal =
          [&](double seconds) {
            service.log.write("info", "draining", {{"seconds", seconds}});
            service.dispatcher.drain(seconds);
          },
  };
}

double number_argument(const HttpRequest& request, const char* name, double usual, double min,
                       double max) {
  const std::optional<std::string> text = request.argument(name);
  const Parameter number{
      .name = name, .kind = Parameter::Kind::real, .help = {}, .min = min, .max = max};
  return text ? std::get<double>(number.parse(*text)) : usual;
}

}  // namespace inspan
