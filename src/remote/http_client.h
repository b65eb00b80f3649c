#pragma once

#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>
#include <vector>

#include "io/bytes.h"

namespace inspan {

/// Its version and folder. Throws if it is not installed.
std::string describe_curl();

/// Hands a file to `on_data` as it comes, following redirects. No key is sent. Both may throw, as
/// those of a Request may. Throws io_failure unless the whole file came.
void download(const std::string& url, const std::function<void(std::string_view)>& on_data,
              const std::function<void(double silence)>& while_waiting);

/// HTTP and HTTPS through libcurl, which is opened on first need. Any thread may call it.
class HttpClient {
 public:
  struct Request {
    std::string method = "GET";
    std::string path;
    Content content{};
    std::vector<std::string> headers{};
    /// Called several times a second, with the seconds since a byte last came or went. What it
    /// throws ends the request.
    std::function<void(double silence)> while_waiting{};
    /// Takes a successful response's body as it comes, instead of the Response.
    std::function<void(std::string_view)> on_data{};
  };

  struct Response {
    long status = 0;
    std::string type;
    Bytes body;
    double retry_seconds = 0;  ///< From Retry-After.
  };

  /// An empty key, file of trusted certificates or pin means INSPAN_KEY, INSPAN_CA_FILE or
  /// INSPAN_PIN. Throws if the key would cross a network in clear.
  HttpClient(std::string_view url, std::string key, std::string ca_file, std::string pin);

  /// Throws io_failure if there is no whole response.
  Response send(const Request& request);

 private:
  using Handle = std::unique_ptr<void, void (*)(void*)>;

  Handle take_handle();

  std::string url_;
  std::string key_;
  std::string ca_file_;
  std::string pin_;
  std::mutex mutex_;
  std::vector<Handle> idle_;  // Each keeps its connection.
  unsigned generation_;       // Of forks.
};

}  // namespace inspan
