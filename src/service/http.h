#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>

#include "core/numbers.h"
#include "inspan/error.h"

namespace inspan {

struct HttpRequest {
  std::string method;
  std::string target;
  std::string host;
  std::string origin;
  std::string content_type;
  std::string accept;
  std::string body;
};

struct HttpResponse {
  unsigned status = 200;
  std::string body;
  std::string allow{};  ///< The methods, for a 405.
  std::string content_type = "application/json";
};

/// The status that fits the code, unless one is given.
HttpResponse error_response(const Error& error, unsigned status = 0);

struct HttpHandlers {
  /// Sees the headers, on the network's thread, and may answer at once. Must be quick.
  std::function<std::optional<HttpResponse>(const HttpRequest&)> answer_early;
  /// Answers the rest, on a worker.
  std::function<HttpResponse(const HttpRequest&, std::stop_token)> answer;
};

struct HttpOptions {
  std::uint16_t port = 0;  ///< 0: any free one.
  std::size_t workers = 1;
  std::size_t max_body_bytes = 256 * kMebibyte;
  std::function<void(std::uint16_t port)> on_listening;
};

/// Serves on 127.0.0.1 until a signal. SIGTERM lets running requests finish; SIGINT cancels them.
void serve_http(const HttpOptions& options, const HttpHandlers& handlers);

}  // namespace inspan
