// The only file that includes Asio and Beast: they are slow to compile.

#include "service/http.h"

#include <poll.h>

#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/signal_set.hpp>
#include <boost/asio/ssl.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/write.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <csignal>
#include <map>
#include <set>

#include "core/fail.h"
#include "core/files/files.h"
#include "core/text.h"
#include "service/peer_users.h"

namespace inspan {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using Tcp = asio::ip::tcp;
using Failure = boost::system::error_code;

constexpr double kHeaderSeconds = 30;
constexpr double kStallSeconds = 60;
constexpr double kMinBytesPerSecond = 10'000;  // On average, beyond the first five minutes.
constexpr double kFreeTransferSeconds = 300;
constexpr double kLingerSeconds = 5;
constexpr std::chrono::milliseconds kTick(50);
constexpr std::size_t kTicksBetweenSweeps = 5;
constexpr std::uint32_t kMaxHeaderBytes = 32 << 10;
constexpr std::size_t kMaxConnections = 10'000;
constexpr std::size_t kSmallestCountedAnswer = 16 << 10;  // The socket takes less at once.

class Connection;

}  // namespace

/// Everything here but `open` belongs to the network's one thread.
struct HttpServer::Network {
  Network(const ServiceSettings& chosen, MemoryBudget& memory);
  void accept();
  void make_room();
  void tick();
  void wait_for_signal();

  const ServiceSettings& settings;
  MemoryBudget& budget;
  PeerUsers users;
  const HttpHandlers* handlers = nullptr;
  std::set<Connection*> connections;
  std::set<std::shared_ptr<Connection>> waiting_streams;
  std::atomic<std::size_t> open{0};
  std::size_t ticks = 0;
  bool is_accepting = false;
  std::optional<double> drained_by;
  std::optional<asio::ssl::context> tls;
  asio::io_context loop{1};
  Tcp::acceptor acceptor{loop};
  Tcp::endpoint address;
  asio::steady_timer ticker{loop};
  asio::signal_set signals{loop, SIGINT, SIGTERM};
};

namespace {

class Connection : public std::enable_shared_from_this<Connection> {
 public:
  Connection(HttpServer::Network& network, Tcp::socket socket)
      : network_(network), socket_(std::move(socket)) {
    Failure ignored;
    std::ignore = socket_.set_option(Tcp::no_delay(true), ignored);
    peer_ = socket_.remote_endpoint(ignored).address().to_string();
    network_.connections.insert(this);
    ++network_.open;
  }
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() {
    network_.connections.erase(this);
    --network_.open;
  }

  void start() {
    if (!network_.tls) return begin_request();
    deadline_ = steady_seconds() + kHeaderSeconds;
    tls_.emplace(socket_, *network_.tls)
        .async_handshake(asio::ssl::stream_base::server,
                         [self = shared_from_this()](Failure failure) {
                           if (!failure) self->begin_request();
                         });
  }

  /// One sweep for all costs less than a timer for each read.
  void check(double now) {
    pollfd peer{socket_.native_handle(), POLLRDHUP, 0};
    const bool may_leave =
        (stream_ || (exchange_ != nullptr && now - exchange_->request.start > 0.25)) &&
        is_answering_;
    const bool is_cut_short =
        network_.drained_by && (!is_answering_ || stream_ || now > *network_.drained_by);
    const bool has_left = may_leave && poll(&peer, 1, 0) > 0;
    const bool is_uploading = exchange_ != nullptr && !is_read_;
    const MemoryBudget::Hold* memory =
        is_uploading ? exchange_->request.memory.get() : answer_memory_.get();
    const bool is_refused =
        (memory != nullptr && memory->is_revoked()) ||
        ((is_answering_ || is_uploading) && network_.handlers->is_removed(client_));
    if (now >= deadline_ || is_cut_short || has_left || is_refused) close();
  }

  /// Empty until it has shown whose it is.
  [[nodiscard]] const std::string& client() const { return client_; }
  [[nodiscard]] double opened() const { return opened_; }

  void close() {
    if (exchange_ != nullptr) exchange_->is_abandoned = true;
    Failure ignored;
    std::ignore = socket_.close(ignored);
  }

  void write_more_of_stream(std::size_t /*written*/ = 0) {
    if (!socket_.is_open()) return;
    const std::optional<std::string> more = stream_();
    if (!more) {
      stream_ = nullptr;
      write({knows_chunks_ ? "0\r\n\r\n" : ""}, &Connection::on_responded);
    } else if (more->empty()) {
      deadline_ = INFINITY;
      network_.waiting_streams.insert(shared_from_this());
    } else {
      write({knows_chunks_ ? fmt::format("{:x}\r\n{}\r\n", more->size(), *more) : *more},
            &Connection::write_more_of_stream);
    }
  }

 private:
  using Parser = http::request_parser<http::string_body>;
  using Step = void (Connection::*)(std::size_t bytes);

  /// A connection lasts as long as something is waiting to call it.
  struct Then {
    void operator()(Failure failure, std::size_t bytes) const {
      if (!failure) ((*self).*step)(bytes);
    }
    std::shared_ptr<Connection> self;
    Step step;
  };

  void read(char* to, std::size_t room, Step next) {
    const Then then{shared_from_this(), next};
    tls_ ? tls_->async_read_some(asio::buffer(to, room), then)
         : socket_.async_read_some(asio::buffer(to, room), then);
  }

  void write(Pieces pieces, Step next) {
    outgoing_ = std::move(pieces);
    std::vector<asio::const_buffer> buffers;
    buffers.reserve(outgoing_.size());
    for (const Bytes& piece : outgoing_)
      buffers.emplace_back(piece.view.begin(), piece.view.size());
    const auto next_size = [this, start = steady_seconds()](Failure failure,
                                                            std::size_t written) -> std::size_t {
      note_transfer(start, written);
      return failure ? 0 : 4 * kMebibyte;
    };
    const Then then{shared_from_this(), next};
    tls_ ? asio::async_write(*tls_, buffers, next_size, then)
         : asio::async_write(socket_, buffers, next_size, then);
  }

  void note_transfer(double start, std::size_t bytes) {
    deadline_ =
        std::min(steady_seconds() + kStallSeconds,
                 start + kFreeTransferSeconds + static_cast<double>(bytes) / kMinBytesPerSecond);
  }

  void begin_request() {
    parser_ = std::make_unique<Parser>();
    parser_->header_limit(kMaxHeaderBytes);
    parser_->body_limit(network_.settings.body_bytes);
    exchange_ = std::make_shared<Exchange>();
    is_read_ = false;
    deadline_ = steady_seconds() + kHeaderSeconds;
    parse(0);
  }

  /// For the header, and for a body in chunks.
  void parse(std::size_t arrived) {
    unparsed_.append(incoming_.data(), arrived);
    const bool had_header = parser_->is_header_done();
    Failure failure;
    while (!failure && !unparsed_.empty() && !parser_->is_done() &&
           parser_->is_header_done() == had_header) {
      unparsed_.erase(0, parser_->put(asio::buffer(unparsed_), failure));
    }
    if (failure == http::error::body_limit) {
      return refuse(ErrorCode::too_large,
                    fmt::format("the request is too large: the limit is {} MiB",
                                network_.settings.body_bytes / kMebibyte));
    }
    if (failure && (failure != http::error::need_more || unparsed_.size() > kMaxHeaderBytes)) {
      return refuse(ErrorCode::invalid_argument,
                    "the request is not valid HTTP: " + failure.message());
    }
    if (parser_->is_header_done() && !had_header) return on_header();
    if (had_header && !note_body(parser_->get().body().size(), 2 * parser_->get().body().size()))
      return;
    if (!parser_->is_done()) return read(incoming_.data(), incoming_.size(), &Connection::parse);
    exchange_->request.body = std::move(parser_->get().body());
    exchange_->request.memory->resize(exchange_->request.body.view.size());
    hand_over();
  }

  void on_header() {
    const auto& header = parser_->get();
    HttpRequest& request = exchange_->request;
    std::string_view target = header.target();
    // RFC 9112, 3.2.2: the authority of an absolute target stands for the Host.
    if (const std::size_t slashes = target.find("://");
        slashes != std::string_view::npos && !target.starts_with('/')) {
      target.remove_prefix(slashes + 3);
      const std::string_view authority = target.substr(0, target.find_first_of("/?"));
      request.headers.emplace_back("host", authority);
      target.remove_prefix(authority.size());
    }
    request.method = header.method_string();
    request.path = target.substr(0, target.find('?'));
    request.query = target.substr(std::min(request.path.size() + 1, target.size()));
    if (request.path.empty()) request.path = "/";
    request.peer = peer_;
    if (!user_ && network_.address.address().is_loopback())
      user_ = network_.users.of(socket_.native_handle());
    request.user = user_;
    knows_chunks_ = header.version() >= 11;
    request.start = steady_seconds();
    for (const auto& field : header)
      request.headers.emplace_back(lower_case(field.name_string()), field.value());
    is_read_ = parser_->is_done();
    std::optional<HttpResponse> response = network_.handlers->screen(request);
    client_ = request.client;
    if (response) return respond(std::move(*response));
    if (is_read_) return hand_over();
    request.memory = new_hold();
    if (!note_body(0, parser_->content_length().value_or(0))) return;
    if (knows_chunks_ && lower_case(request.header("expect")) == "100-continue") {
      return write({"HTTP/1.1 100 Continue\r\n\r\n"}, &Connection::begin_body);
    }
    begin_body(0);
  }

  std::unique_ptr<MemoryBudget::Hold> new_hold() {
    return std::make_unique<MemoryBudget::Hold>(network_.budget, client_,
                                                MemoryBudget::Use::transfer);
  }

  void begin_body(std::size_t /*written*/) {
    if (parser_->chunked()) return parse(0);
    Bytes& body = exchange_->request.body;
    try {
      body = network_.handlers->room_for(exchange_->request, parser_->content_length().value_or(0));
    } catch (const Error& error) {
      return respond(error_response(error));
    }
    const std::size_t taken =
        unparsed_.copy(const_cast<char*>(body.view.begin()), body.view.size());
    unparsed_.erase(0, taken);
    body_bytes_ = 0;
    read_body(taken);
  }

  void read_body(std::size_t arrived) {
    const std::string_view body = exchange_->request.body.view;
    body_bytes_ += arrived;
    if (!note_body(body_bytes_, body.size())) return;
    if (body_bytes_ == body.size()) return hand_over();
    read(const_cast<char*>(body.begin()) + body_bytes_, body.size() - body_bytes_,
         &Connection::read_body);
  }

  /// False if it has been refused.
  bool note_body(std::size_t arrived, std::size_t room) {
    note_transfer(exchange_->request.start, arrived);
    try {
      exchange_->request.memory->ask_for(room);
      return true;
    } catch (const Error& error) {
      respond(error_response(error));
      return false;
    }
  }

  /// What can be fetched again must fit the client's share. The rest is in memory already.
  void count_answer(const HttpRequest& request, HttpResponse& response) {
    const std::size_t bytes = size_of(response.content.pieces);
    if (bytes < kSmallestCountedAnswer || response.is_kept) return;
    answer_memory_ = new_hold();
    try {
      request.method == "GET" ? answer_memory_->ask_for(bytes) : answer_memory_->resize(bytes);
    } catch (const Error& error) {
      response = error_response(error);
    }
  }

  void hand_over() {
    is_read_ = is_answering_ = true;
    deadline_ = INFINITY;
    // The connection keeps itself meanwhile, so that no other thread ever holds its last reference.
    waiting_self_ = shared_from_this();
    exchange_->respond = [this, &loop = network_.loop](HttpResponse response) {
      asio::post(loop, [this, response = std::move(response)]() mutable {
        std::exchange(waiting_self_, nullptr)->respond(std::move(response));
      });
    };
    network_.handlers->handle(exchange_);
  }

  void refuse(ErrorCode code, const std::string& message) {
    respond(error_response({code, message}));
  }

  void respond(HttpResponse response) {
    is_answering_ = true;
    const std::shared_ptr<Exchange> exchange = std::exchange(exchange_, nullptr);
    const HttpRequest& request = exchange->request;
    count_answer(request, response);
    // In HTTP/1.0, only the connection's end tells that of a stream.
    keeps_alive_ = is_read_ && parser_->keep_alive() && !network_.drained_by &&
                   (knows_chunks_ || !response.stream);
    const std::size_t bytes = size_of(response.content.pieces);
    std::string head = fmt::format(
        "HTTP/1.1 {} {}\r\nContent-Type: {}\r\nX-Content-Type-Options: nosniff\r\nCache-Control: "
        "no-store\r\n{}Connection: {}\r\n",
        response.status,
        std::string_view(http::obsolete_reason(http::int_to_status(response.status))),
        response.content.type,
        response.stream ? (knows_chunks_ ? "Transfer-Encoding: chunked\r\n" : "")
                        : fmt::format("Content-Length: {}\r\n", bytes),
        keeps_alive_ ? "keep-alive" : "close");
    if (!request.id.empty()) response.headers.emplace_back("X-Request-Id", request.id);
    for (const auto& [name, value] : response.headers)
      head += fmt::format("{}: {}\r\n", name, value);
    Pieces pieces = {std::move(head += "\r\n")};
    if (request.method != "HEAD") {
      pieces.insert(pieces.end(), response.content.pieces.begin(), response.content.pieces.end());
      stream_ = std::move(response.stream);
    }
    write(std::move(pieces),
          stream_ ? &Connection::write_more_of_stream : &Connection::on_responded);
    parser_.reset();  // With any body that came in chunks.
    network_.handlers->on_answered(request, response.status, bytes);
  }

  void on_responded(std::size_t /*written*/) {
    is_answering_ = false;
    outgoing_.clear();
    answer_memory_.reset();
    if (network_.drained_by) return;
    if (keeps_alive_) return begin_request();
    // Closing with input unread resets the connection, and the client would lose the answer.
    Failure ignored;
    std::ignore = socket_.shutdown(Tcp::socket::shutdown_send, ignored);
    deadline_ = steady_seconds() + kLingerSeconds;
    discard_input(0);
  }

  void discard_input(std::size_t /*arrived*/) {
    read(incoming_.data(), incoming_.size(), &Connection::discard_input);
  }

  HttpServer::Network& network_;
  Tcp::socket socket_;
  std::optional<asio::ssl::stream<Tcp::socket&>> tls_;
  std::string peer_;
  std::optional<uid_t> user_;
  std::string client_;
  std::array<char, 16 << 10> incoming_;
  std::string unparsed_;
  std::unique_ptr<Parser> parser_;
  std::shared_ptr<Exchange> exchange_;
  std::shared_ptr<Connection> waiting_self_;
  Pieces outgoing_;
  std::unique_ptr<MemoryBudget::Hold> answer_memory_;
  std::function<std::optional<std::string>()> stream_;
  double opened_ = steady_seconds();
  double deadline_ = INFINITY;
  std::size_t body_bytes_ = 0;
  bool is_read_ = false;
  bool is_answering_ = false;
  bool keeps_alive_ = false;
  bool knows_chunks_ = true;
};

}  // namespace

HttpServer::Network::Network(const ServiceSettings& chosen, MemoryBudget& memory)
    : settings(chosen), budget(memory) {
  Failure failure;
  const auto host =
      asio::ip::make_address(settings.host == "localhost" ? "127.0.0.1" : settings.host, failure);
  if (failure)
    fail(ErrorCode::invalid_argument,
         "host must be an address of this machine, such as 0.0.0.0, not {}", quote(settings.host));
  try {
    acceptor = Tcp::acceptor(loop, {host, settings.port});
    address = acceptor.local_endpoint();
  } catch (const boost::system::system_error& error) {
    fail(ErrorCode::io_failure, "cannot listen on port {}: {}", settings.port,
         lower_case(error.code().message()));
  }
}

void HttpServer::use_tls(const std::string& certificate, const std::string& key_file) {
  asio::ssl::context& context = network_->tls.emplace(asio::ssl::context::tls_server);
  SSL_CTX_set_min_proto_version(context.native_handle(), TLS1_2_VERSION);
  Failure failure;
  if (context.use_certificate_chain(asio::buffer(read_document(certificate)), failure)) {
    fail(ErrorCode::bad_input, "{} is not a certificate in PEM: {}", quote(certificate),
         failure.message());
  }
  if (context.use_private_key(asio::buffer(read_document(key_file)), asio::ssl::context::pem,
                              failure) ||
      SSL_CTX_check_private_key(context.native_handle()) != 1) {
    fail(ErrorCode::bad_input, "{} is not the certificate's private key in PEM", quote(key_file));
  }
}

// When it is full or out of descriptors, the next tick tries again.
void HttpServer::Network::accept() {
  is_accepting = !drained_by && connections.size() < kMaxConnections;
  if (!is_accepting) return;
  acceptor.async_accept([this](Failure failure, Tcp::socket socket) {
    is_accepting = false;
    if (failure) return;
    accept();
    std::make_shared<Connection>(*this, std::move(socket))->start();
  });
}

/// Closes the oldest connections of the client who has most. Those of no client count as one's.
void HttpServer::Network::make_room() {
  std::map<std::string_view, std::vector<Connection*>> by_owner;
  for (Connection* connection : connections) by_owner[connection->client()].push_back(connection);
  std::vector<Connection*>& most = std::ranges::max_element(by_owner, {}, [](const auto& own) {
                                     return own.second.size();
                                   })->second;
  std::ranges::sort(most, {}, &Connection::opened);
  for (Connection* connection : std::span(most).first(ceil_div(most.size(), 8)))
    connection->close();
}

void HttpServer::Network::tick() {
  if (drained_by && connections.empty()) return;
  ticker.expires_after(kTick);
  ticker.async_wait([this](Failure /*cancelled*/) { tick(); });
  if (connections.size() >= kMaxConnections) make_room();
  if (!is_accepting) accept();
  if (++ticks % kTicksBetweenSweeps == 0 || drained_by || budget.has_revoked()) {
    const double now = steady_seconds();
    for (Connection* connection : connections) connection->check(now);
  }
  for (const auto& connection : std::exchange(waiting_streams, {}))
    connection->write_more_of_stream();
}

void HttpServer::Network::wait_for_signal() {
  signals.async_wait([this](Failure failure, int signal) {
    const double seconds = signal == SIGINT ? 0 : settings.drain_seconds;
    drained_by = steady_seconds() + seconds + kLingerSeconds;
    handlers->on_signal(seconds);
    std::ignore = acceptor.close(failure);
    std::ignore = signals.clear(failure);  // A second signal ends the process at once.
  });
}

HttpServer::HttpServer(const ServiceSettings& settings, MemoryBudget& budget)
    : network_(std::make_unique<Network>(settings, budget)) {}

HttpServer::~HttpServer() = default;

std::string HttpServer::url() const {
  const std::string host = network_->address.address().to_string();
  return fmt::format("http{}://{}:{}", network_->tls ? "s" : "",
                     network_->address.address().is_v6() ? "[" + host + "]" : host,
                     network_->address.port());
}

bool HttpServer::is_loopback() const {
  return network_->address.address().is_loopback();
}

std::size_t HttpServer::connections() const {
  return network_->open;
}

void HttpServer::run(const HttpHandlers& handlers) {
  network_->handlers = &handlers;
  network_->wait_for_signal();
  network_->tick();
  while (!network_->loop.stopped()) {
    try {
      network_->loop.run();
    } catch (const std::bad_alloc&) {
      continue;  // The connection that asked for the memory is gone; the others go on.
    }
  }
}

}  // namespace inspan
