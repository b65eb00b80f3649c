// The only file that includes Boost: it is slow to compile.

#include "service/http.h"

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/core/flat_buffer.hpp>
#include <boost/beast/core/tcp_stream.hpp>
#include <boost/beast/http/read.hpp>
#include <boost/beast/http/string_body.hpp>
#include <csignal>
#include <set>

#include "core/fail.h"
#include "core/text.h"

namespace inspan {
namespace {

namespace asio = boost::asio;
namespace beast = boost::beast;
namespace http = beast::http;
using Tcp = asio::ip::tcp;

constexpr std::chrono::seconds kHeaderTimeout(30);
constexpr std::chrono::seconds kBodyTimeout(300);
constexpr std::chrono::seconds kLingerTimeout(5);
constexpr std::chrono::milliseconds kAcceptRetry(100);
constexpr std::uint32_t kMaxHeaderBytes = 32 << 10;
constexpr std::size_t kReadBytes = 64 << 10;
constexpr std::size_t kBodiesHeldAtOnce = 8;  // Of the largest size.

class Connection;

/// Everything here but `workers` and `cancel` belongs to the network's one thread.
struct Server {
  const HttpOptions& options;
  const HttpHandlers& handlers;
  std::set<Connection*> connections{};
  std::size_t body_bytes_held = 0;
  bool is_draining = false;
  std::stop_source cancel{};
  asio::io_context network{1};
  asio::thread_pool workers{options.workers};
};

class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(Server& server, Tcp::socket socket) : server_(server), stream_(std::move(socket)) {
    beast::error_code ignored;
    std::ignore = stream_.socket().set_option(Tcp::no_delay(true), ignored);
    server_.connections.insert(this);
  }
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() {
    hold_body_bytes(0);
    server_.connections.erase(this);
  }

  void read_request() {
    parser_ = std::make_unique<Parser>();
    parser_->header_limit(kMaxHeaderBytes);
    parser_->body_limit(server_.options.max_body_bytes);
    stream_.expires_after(kHeaderTimeout);
    http::async_read_header(stream_, buffer_, *parser_, then(&Connection::on_header));
  }

  void close_unless_answering() {
    if (!is_answering_) stream_.close();
  }

 private:
  using Parser = http::request_parser<http::string_body>;
  using Step = void (Connection::*)(beast::error_code);
  using Completion = std::function<void(beast::error_code, std::size_t)>;

  /// One type for every completion keeps the templates that are compiled few.
  Completion then(Step step) {
    return [self = shared_from_this(), step](beast::error_code error, std::size_t /*bytes*/) {
      ((*self).*step)(error);
    };
  }

  void hold_body_bytes(std::size_t bytes) {
    server_.body_bytes_held += bytes - std::exchange(body_bytes_, bytes);
  }

  /// True if reading failed; then the client has been told why, if it can be.
  bool refuse(beast::error_code error) {
    if (error == http::error::body_limit) {
      respond(error_response(
          {ErrorCode::too_large, fmt::format("the request is too large: the limit is {} MiB",
                                             server_.options.max_body_bytes / kMebibyte)}));
    } else if (error && error != http::error::end_of_stream &&
               error.category() == make_error_code(http::error::bad_method).category()) {
      respond(error_response(
          {ErrorCode::invalid_argument, "the request is not valid HTTP: " + error.message()}));
    }
    return error.failed();
  }

  void on_header(beast::error_code error) {
    if (refuse(error)) return;
    const auto& header = parser_->get();
    request_ = {header.method_string(),
                header.target(),
                header[http::field::host],
                header[http::field::origin],
                header[http::field::content_type],
                header[http::field::accept],
                {}};
    if (std::optional<HttpResponse> response = server_.handlers.answer_early(request_)) {
      respond(std::move(*response));
      return;
    }
    hold_body_bytes(parser_->content_length().value_or(
        parser_->chunked() ? server_.options.max_body_bytes : 0));
    if (server_.body_bytes_held > kBodiesHeldAtOnce * server_.options.max_body_bytes) {
      respond(error_response(
          {ErrorCode::out_of_memory, "the server holds too many uploads; try again shortly"}));
      return;
    }
    stream_.expires_after(kBodyTimeout);
    if (beast::iequals(header[http::field::expect], "100-continue")) {
      write("HTTP/1.1 100 Continue\r\n\r\n", {}, &Connection::read_body);
    } else {
      read_body({});
    }
  }

  void read_body(beast::error_code error) {
    if (error) return;
    buffer_.reserve(kReadBytes);  // Beast reads only as much at a time as the buffer has room for.
    http::async_read(stream_, buffer_, *parser_, then(&Connection::on_body));
  }

  void on_body(beast::error_code error) {
    if (refuse(error)) return;
    is_answering_ = true;
    request_.body = std::move(parser_->get().body());
    hold_body_bytes(request_.body.size());
    asio::post(server_.workers, [self = shared_from_this(),
                                 busy = asio::make_work_guard(server_.network)]() mutable {
      Server& server = self->server_;
      HttpResponse response = server.handlers.answer(self->request_, server.cancel.get_token());
      // The last reference must go on the network's thread.
      asio::post(server.network,
                 [self = std::move(self), response = std::move(response)]() mutable {
                   self->respond(std::move(response));
                 });
    });
  }

  void respond(HttpResponse response) {
    is_answering_ = true;
    keeps_alive_ = parser_->is_done() && parser_->keep_alive() && !server_.is_draining;
    std::string head = fmt::format(
        "HTTP/1.1 {} {}\r\nContent-Type: {}\r\nX-Content-Type-Options: nosniff\r\n"
        "Content-Length: {}\r\nConnection: {}\r\n{}\r\n",
        response.status, std::string(http::obsolete_reason(http::int_to_status(response.status))),
        response.content_type, response.body.size(), keeps_alive_ ? "keep-alive" : "close",
        response.allow.empty() ? "" : "Allow: " + response.allow + "\r\n");
    if (request_.method == "HEAD") response.body.clear();
    request_ = {};
    hold_body_bytes(0);
    stream_.expires_after(kBodyTimeout);
    write(std::move(head), std::move(response.body), &Connection::on_responded);
  }

  void write(std::string head, std::string body, Step next) {
    outgoing_ = {std::move(head), std::move(body)};
    asio::async_write(stream_, std::array{asio::buffer(outgoing_[0]), asio::buffer(outgoing_[1])},
                      then(next));
  }

  void on_responded(beast::error_code error) {
    is_answering_ = false;
    outgoing_ = {};
    if (error || server_.is_draining) return;
    if (keeps_alive_) {
      read_request();
      return;
    }
    // Closing with input unread resets the connection, and the client would lose the answer.
    std::ignore = stream_.socket().shutdown(Tcp::socket::shutdown_send, error);
    stream_.expires_after(kLingerTimeout);
    discard_input(error);
  }

  void discard_input(beast::error_code error) {
    if (error) return;
    buffer_.clear();
    stream_.async_read_some(buffer_.prepare(kReadBytes), then(&Connection::discard_input));
  }

  Server& server_;
  beast::tcp_stream stream_;
  beast::flat_buffer buffer_;
  std::unique_ptr<Parser> parser_;
  HttpRequest request_;
  std::array<std::string, 2> outgoing_;
  std::size_t body_bytes_ = 0;
  bool is_answering_ = false;
  bool keeps_alive_ = false;
};

class Listener {
 public:
  explicit Listener(Server& server) : server_(server) {
    try {
      acceptor_ =
          Tcp::acceptor(server.network, {asio::ip::address_v4::loopback(), server.options.port});
    } catch (const boost::system::system_error& error) {
      fail(ErrorCode::io_failure, "cannot listen on port {}: {}", server.options.port,
           lower_case(error.code().message()));
    }
    accept();
    wait_for_signal();
    server.options.on_listening(acceptor_.local_endpoint().port());
  }

 private:
  void accept() {
    acceptor_.async_accept([this](beast::error_code error, Tcp::socket socket) {
      if (server_.is_draining) return;
      if (error) {  // Out of descriptors, most likely: trying again at once would spin.
        pause_.expires_after(kAcceptRetry);
        pause_.async_wait([this](beast::error_code /*cancelled*/) { accept(); });
        return;
      }
      accept();
      std::make_shared<Connection>(server_, std::move(socket))->read_request();
    });
  }

  void wait_for_signal() {
    signals_.async_wait([this](beast::error_code error, int signal) {
      if (signal == SIGINT) server_.cancel.request_stop();
      server_.is_draining = true;
      std::ignore = acceptor_.close(error);
      std::ignore = signals_.clear(error);  // A second signal ends the process at once.
      for (Connection* connection : server_.connections) connection->close_unless_answering();
    });
  }

  Server& server_;
  Tcp::acceptor acceptor_{server_.network};
  asio::steady_timer pause_{server_.network};
  asio::signal_set signals_{server_.network, SIGINT, SIGTERM};
};

}  // namespace

void serve_http(const HttpOptions& options, const HttpHandlers& handlers) {
  Server server{options, handlers};
  const Listener listener(server);
  while (!server.network.stopped()) {
    try {
      server.network.run();
    } catch (const std::bad_alloc&) {
      continue;  // The connection that asked for the memory is gone; the others go on.
    }
  }
  server.workers.join();
}

}  // namespace inspan
