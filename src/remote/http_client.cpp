#include "remote/http_client.h"

#include <curl/curl.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "core/fail.h"
#include "core/memory/buffer_pool.h"
#include "core/numbers.h"
#include "core/system/installation.h"
#include "core/system/packages.h"
#include "core/system/per_process.h"
#include "core/system/shared_library.h"
#include "core/text.h"

namespace inspan {
namespace {

constexpr long kConnectSeconds = 30;
constexpr long kBufferBytes = 512 << 10;
constexpr int kWaitMilliseconds = 50;

// clang-format off
#define INSPAN_CURL_FUNCTIONS(F) \
  F(curl_easy_init) F(curl_easy_cleanup) F(curl_easy_setopt) F(curl_easy_getinfo) \
  F(curl_easy_strerror) F(curl_slist_append) F(curl_slist_free_all) F(curl_multi_init) \
  F(curl_multi_cleanup) F(curl_multi_add_handle) F(curl_multi_remove_handle) \
  F(curl_multi_perform) F(curl_multi_poll) F(curl_multi_info_read) F(curl_version_info)
// clang-format on

struct Curl {
  Curl() try {
    std::vector<std::string> names = library_names("curl", 4, 4);
    names.emplace_back("libcurl-gnutls.so.4");
    const SharedLibrary library(names);
    folder = library.folder();
#define INSPAN_BIND(name) library.bind(name, #name);
    INSPAN_CURL_FUNCTIONS(INSPAN_BIND)
#undef INSPAN_BIND
  } catch (const Error& error) {
    fail_for_lack(ErrorCode::io_failure,
                  fmt::format("calling a server or a hub needs libcurl, but {}", error.what()),
                  Package::curl);
  }

#define INSPAN_DECLARE(name) \
  decltype(&::name) name = nullptr;  // NOLINT(bugprone-macro-parentheses)
  INSPAN_CURL_FUNCTIONS(INSPAN_DECLARE)
#undef INSPAN_DECLARE
  std::string folder;
};

const Curl& curl() {
  static const Curl functions;
  return functions;
}

/// One request and its response.
class Transfer {
 public:
  Transfer(const HttpClient::Request& request, CURLM* connections)
      : request_(request), connections_(connections) {
    if (easy_ == nullptr) throw std::bad_alloc();
    set(CURLOPT_ERRORBUFFER, cause_.data());
    set(CURLOPT_NOSIGNAL, 1L);
    set(CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
    set(CURLOPT_TCP_KEEPALIVE, 1L);
    set(CURLOPT_WRITEFUNCTION, on_received);
    set(CURLOPT_WRITEDATA, this);
    set(CURLOPT_BUFFERSIZE, kBufferBytes);
    add_header("Expect:");
    for (const std::string& header : request.headers) add_header(header);
    if (request.method != "POST") {
      set(CURLOPT_CUSTOMREQUEST, request.method.c_str());
      return;
    }
    add_header("Content-Type: " + request.content.type);
    set(CURLOPT_POST, 1L);
    set(CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(size_of(request.content.pieces)));
    set(CURLOPT_UPLOAD_BUFFERSIZE, kBufferBytes);
    set(CURLOPT_READFUNCTION, on_sending);
    set(CURLOPT_READDATA, this);
    set(CURLOPT_SEEKFUNCTION, on_rewinding);  // For a kept connection that proves to be closed.
    set(CURLOPT_SEEKDATA, this);
  }
  Transfer(const Transfer&) = delete;
  Transfer& operator=(const Transfer&) = delete;
  ~Transfer() {
    curl().curl_multi_remove_handle(connections_, easy_);
    curl().curl_easy_cleanup(easy_);
    curl().curl_slist_free_all(headers_);
  }

  template <class Setting>
  void set(CURLoption option, Setting setting) {
    curl().curl_easy_setopt(easy_, option, setting);
  }

  /// The server's public key is then all that is checked.
  void pin(const std::string& hash) {
    if (curl().curl_easy_setopt(easy_, CURLOPT_PINNEDPUBLICKEY, hash.c_str()) != CURLE_OK)
      fail(ErrorCode::invalid_argument, "this libcurl cannot pin a key; use INSPAN_CA_FILE");
    set(CURLOPT_SSL_VERIFYPEER, 0L);
    set(CURLOPT_SSL_VERIFYHOST, 0L);
  }

  void add_header(const std::string& header) {
    headers_ = curl().curl_slist_append(headers_, header.c_str());
  }

  HttpClient::Response run(const std::string& server) {
    set(CURLOPT_HTTPHEADER, headers_);
    curl().curl_multi_add_handle(connections_, easy_);
    int running = 1;
    while (curl().curl_multi_perform(connections_, &running) == CURLM_OK && running > 0) {
      if (request_.while_waiting) request_.while_waiting(steady_seconds() - last_moved_);
      curl().curl_multi_poll(connections_, nullptr, 0, kWaitMilliseconds, nullptr);
    }
    if (failure_) std::rethrow_exception(failure_);
    const CURLMsg* end = curl().curl_multi_info_read(connections_, &running);
    const CURLcode code = end != nullptr ? end->data.result : CURLE_FAILED_INIT;
    if (code != CURLE_OK) {
      const bool may_pin = code == CURLE_PEER_FAILED_VERIFICATION && !request_.path.empty();
      fail(ErrorCode::io_failure, "no answer from {}: {}{}", server,
           cause_[0] != '\0' ? cause_.data() : curl().curl_easy_strerror(code),
           may_pin ? "; for a server's own certificate, set INSPAN_PIN to what 'inspan "
                     "certificate' prints there"
                   : "");
    }
    const char* type = info<const char*>(CURLINFO_CONTENT_TYPE);
    return {info<long>(CURLINFO_RESPONSE_CODE), type != nullptr ? type : "",
            Bytes({static_cast<const char*>(body_.get()), received_}, body_),
            static_cast<double>(info<curl_off_t>(CURLINFO_RETRY_AFTER))};
  }

 private:
  template <class Info>
  Info info(CURLINFO which) {
    Info value{};
    curl().curl_easy_getinfo(easy_, which, &value);
    return value;
  }

  void receive(std::string_view data) {
    const auto note_time = [](Transfer* self) { self->last_moved_ = steady_seconds(); };
    const std::unique_ptr<Transfer, decltype(note_time)> after_any_callback(this, note_time);
    if (request_.on_data && info<long>(CURLINFO_RESPONSE_CODE) == 200)
      return request_.on_data(data);
    if (received_ + data.size() > room_) {
      const auto stated =
          std::max<curl_off_t>(info<curl_off_t>(CURLINFO_CONTENT_LENGTH_DOWNLOAD_T), 0);
      room_ = std::max({received_ + data.size(), 2 * room_, static_cast<std::size_t>(stated)});
      const std::shared_ptr<void> before = std::exchange(body_, acquire_memory(room_));
      if (received_ > 0) std::memcpy(body_.get(), before.get(), received_);
    }
    std::ranges::copy(data, static_cast<char*>(body_.get()) + received_);
    received_ += data.size();
  }

  static std::size_t on_received(char* data, std::size_t /*one*/, std::size_t size, void* self) {
    auto& transfer = *static_cast<Transfer*>(self);
    try {
      transfer.receive({data, size});
      return size;
    } catch (...) {
      transfer.failure_ = std::current_exception();
      return 0;
    }
  }

  static std::size_t on_sending(char* to, std::size_t /*one*/, std::size_t room, void* self) {
    auto& transfer = *static_cast<Transfer*>(self);
    const Pieces& pieces = transfer.request_.content.pieces;
    transfer.last_moved_ = steady_seconds();
    std::size_t filled = 0;
    while (filled < room && transfer.piece_ < pieces.size()) {
      const std::string_view piece = pieces[transfer.piece_].view;
      const std::size_t copied = piece.copy(to + filled, room - filled, transfer.sent_of_piece_);
      filled += copied;
      transfer.sent_of_piece_ += copied;
      if (transfer.sent_of_piece_ < piece.size()) break;
      ++transfer.piece_;
      transfer.sent_of_piece_ = 0;
    }
    return filled;
  }

  static int on_rewinding(void* self, curl_off_t offset, int origin) {
    auto& transfer = *static_cast<Transfer*>(self);
    transfer.piece_ = transfer.sent_of_piece_ = 0;
    return offset == 0 && origin == SEEK_SET ? CURL_SEEKFUNC_OK : CURL_SEEKFUNC_CANTSEEK;
  }

  const HttpClient::Request& request_;
  CURLM* connections_;
  CURL* easy_ = curl().curl_easy_init();
  curl_slist* headers_ = nullptr;
  std::array<char, CURL_ERROR_SIZE> cause_{};
  std::exception_ptr failure_;
  std::size_t piece_ = 0;
  std::size_t sent_of_piece_ = 0;
  std::shared_ptr<void> body_;
  std::size_t room_ = 0;
  std::size_t received_ = 0;
  double last_moved_ = steady_seconds();
};

bool is_loopback(std::string_view url) {
  const std::string_view rest = url.substr(url.find("://") + 3);
  const std::string_view host = rest.substr(0, rest.find_first_of(":/"));
  const bool is_numeric = host.find_first_not_of("0123456789.") == std::string_view::npos;
  return (is_numeric && host.starts_with("127.")) || host == "localhost" ||
         rest.starts_with("[::1]");
}

}  // namespace

std::string describe_curl() {
  return fmt::format("{} in {}", curl().curl_version_info(CURLVERSION_FIRST)->version,
                     curl().folder);
}

void download(const std::string& url, const std::function<void(std::string_view)>& on_data,
              const std::function<void(double silence)>& while_waiting) {
  constexpr long kMostRedirects = 10;
  if (!url.starts_with("http://") && !url.starts_with("https://"))
    fail(ErrorCode::invalid_argument, "{} must begin with https:// or http://", quote(url));
  const HttpClient::Request request{.path = {}, .while_waiting = while_waiting, .on_data = on_data};
  const std::unique_ptr<CURLM, CURLMcode (*)(CURLM*)> connections(curl().curl_multi_init(),
                                                                  curl().curl_multi_cleanup);
  Transfer transfer(request, connections.get());
  transfer.set(CURLOPT_URL, url.c_str());
  transfer.set(CURLOPT_USERAGENT, "inspan");
  transfer.set(CURLOPT_FOLLOWLOCATION, 1L);
  transfer.set(CURLOPT_MAXREDIRS, kMostRedirects);
  if (is_loopback(url)) transfer.set(CURLOPT_PROXY, "");
  if (const auto authorities = environment("INSPAN_CA_FILE"))
    transfer.set(CURLOPT_CAINFO, authorities->c_str());
  const std::string shown = printable(without_secrets(url));
  if (const long status = transfer.run(shown).status; status != 200)
    fail(ErrorCode::io_failure, "{} answered with the status {}", shown, status);
}

HttpClient::HttpClient(std::string_view url, std::string key, std::string ca_file, std::string pin)
    : url_(trim(url)),
      key_(trim(key.empty() ? environment("INSPAN_KEY").value_or("") : std::move(key))),
      ca_file_(ca_file.empty() ? environment("INSPAN_CA_FILE").value_or("") : std::move(ca_file)),
      pin_(trim(pin.empty() ? environment("INSPAN_PIN").value_or("") : std::move(pin))),
      generation_(fork_generation()) {
  const bool has_scheme = url_.find("://") != std::string::npos;
  if (url_.empty() || url_.find_first_of("@?# ") != std::string::npos ||
      (has_scheme && !url_.starts_with("http://") && !url_.starts_with("https://"))) {
    fail(ErrorCode::invalid_argument,
         "the server must be an address such as http://127.0.0.1:8080, with no password in it");
  }
  if (!has_scheme) {
    const bool is_plain = pin_.empty() && (key_.empty() || is_loopback("http://" + url_));
    url_.insert(0, is_plain ? "http://" : "https://");
  }
  while (url_.ends_with('/') && !url_.ends_with("://")) url_.pop_back();
  if (std::ranges::any_of(key_, [](char letter) { return letter <= ' ' || letter > '~'; })) {
    fail(ErrorCode::invalid_argument, "the key has a space or a character that no key has");
  }
  constexpr std::string_view kPinPrefix = "sha256//";  // libcurl takes anything else for a path.
  if (!pin_.empty() && !pin_.starts_with(kPinPrefix))
    fail(ErrorCode::invalid_argument, "a pin begins with {}; 'inspan certificate' prints it",
         kPinPrefix);
  if (!key_.empty() && url_.starts_with("http://") && !is_loopback(url_) &&
      environment("INSPAN_PLAIN_HTTP") != "1") {
    fail(ErrorCode::invalid_argument,
         "the key would cross the network in clear; use https://, or set INSPAN_PLAIN_HTTP=1 if "
         "the network itself is encrypted");
  }
}

HttpClient::Handle HttpClient::take_handle() {
  const std::scoped_lock lock(mutex_);
  if (std::exchange(generation_, fork_generation()) != fork_generation()) {
    // The parent still speaks on these connections.
    for (Handle& inherited : idle_) std::ignore = inherited.release();
    idle_.clear();
  }
  if (idle_.empty()) {
    return {curl().curl_multi_init(), [](void* held) { curl().curl_multi_cleanup(held); }};
  }
  Handle handle = std::move(idle_.back());
  idle_.pop_back();
  return handle;
}

HttpClient::Response HttpClient::send(const Request& request) {
  Handle connections = take_handle();
  Response response;
  {
    Transfer transfer(request, connections.get());
    transfer.set(CURLOPT_URL, (url_ + request.path).c_str());
    if (is_loopback(url_)) transfer.set(CURLOPT_PROXY, "");
    if (!ca_file_.empty()) transfer.set(CURLOPT_CAINFO, ca_file_.c_str());
    if (!pin_.empty()) transfer.pin(pin_);
    if (!key_.empty()) transfer.add_header("Authorization: Bearer " + key_);
    response = transfer.run(url_);
  }
  const std::scoped_lock lock(mutex_);
  idle_.push_back(std::move(connections));
  return response;
}

}  // namespace inspan
