#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "inspan/error.h"
#include "io/bytes.h"
#include "service/memory_budget.h"
#include "service/settings.h"

namespace inspan {

using HttpHeaders = std::vector<std::pair<std::string, std::string>>;

struct Route;

struct HttpRequest {
  /// Takes the name in lower case. Empty if there is none.
  [[nodiscard]] std::string_view header(std::string_view name) const;
  /// From the query.
  [[nodiscard]] std::optional<std::string> argument(std::string_view name) const;

  std::string method;
  std::string path;
  std::string query;
  HttpHeaders headers;
  std::string peer;
  std::optional<uid_t> user;  ///< At the other end, if that is on this machine.
  Bytes body;
  std::shared_ptr<MemoryBudget::Hold> memory;  ///< For the body, if it has one.
  double start = 0;                            ///< On the steady clock.

  // The screen fills these in.
  std::string id;
  std::string client;
  const Route* route = nullptr;
  std::vector<std::string> captures;  ///< For the route's names in braces.
};

struct HttpResponse {
  unsigned status = 200;
  Content content{};
  HttpHeaders headers{};
  /// Instead of the content's pieces. It is polled on the network's thread: it gives an empty text
  /// while there is no more yet, and nothing at the end.
  std::function<std::optional<std::string>()> stream{};
  bool is_kept = false;  ///< So the budget has its bytes already.
};

inline HttpResponse json_response(std::string json, unsigned status = 200) {
  return {status, {.pieces = {std::move(json)}}};
}

/// The status that fits the code, unless one is given.
HttpResponse error_response(const Error& error, unsigned status = 0);

/// Undoes %XX.
std::string percent_decoded(std::string_view text);

/// A request that is waiting for its response.
struct Exchange {
  HttpRequest request;
  /// To be called once, on any thread. After that the request must not be touched.
  std::function<void(HttpResponse)> respond;
  std::atomic<bool> is_abandoned{false};  ///< The client has gone.
};

/// Each is called on the network's one thread, and must be quick.
struct HttpHandlers {
  /// Whether the client's key has been removed. Its connections are then closed.
  std::function<bool(const std::string& client)> is_removed;
  /// Sees the headers, and may answer at once.
  std::function<std::optional<HttpResponse>(HttpRequest&)> screen;
  /// Memory for a body, which is written to.
  std::function<Bytes(const HttpRequest&, std::size_t bytes)> room_for;
  std::function<void(const std::shared_ptr<Exchange>&)> handle;
  std::function<void(const HttpRequest&, unsigned status, std::size_t bytes)> on_answered;
  /// No more requests will come. Those that have come should be answered within the time.
  std::function<void(double seconds)> on_signal;
};

class HttpServer {
 public:
  /// Listens, or throws.
  HttpServer(const ServiceSettings& settings, MemoryBudget& budget);
  HttpServer(const HttpServer&) = delete;
  HttpServer& operator=(const HttpServer&) = delete;
  ~HttpServer();

  /// Before it runs. Throws unless these are a certificate and its key.
  void use_tls(const std::string& certificate, const std::string& key_file);

  [[nodiscard]] std::string url() const;
  [[nodiscard]] bool is_loopback() const;
  /// Any thread may call it.
  [[nodiscard]] std::size_t connections() const;

  /// Serves until SIGTERM or SIGINT, and then until all is answered.
  void run(const HttpHandlers& handlers);

  struct Network;

 private:
  std::unique_ptr<Network> network_;
};

}  // namespace inspan
