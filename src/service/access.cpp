#include "service/access.h"

#include "core/fail.h"
#include "core/hash.h"
#include "core/text.h"
#include "service/clients.h"
#include "service/store/keys.h"

namespace inspan {

Access::Access(const ServiceSettings& settings, Database& database, bool is_loopback)
    : settings_(settings), database_(database) {
  reload();
  // Through a proxy, everyone would come as its user.
  if ((is_loopback && !settings.is_behind_proxy) || needs_keys_) return;
  fail(ErrorCode::invalid_argument,
       "listening {} needs API keys: run 'inspan keys add NAME' with the same --state",
       is_loopback ? "behind a proxy" : "on " + settings.host);
}

std::vector<std::string> Access::reload() {
  auto clients = clients_with_keys(database_);
  std::set<std::string> present;
  for (const auto& [hash, client] : clients) present.insert(client);
  const std::scoped_lock lock(mutex_);
  std::vector<std::string> gone;
  for (const auto& [hash, client] : std::exchange(clients_, std::move(clients))) {
    if (!present.contains(client)) gone.push_back(client);
  }
  removed_.insert(gone.begin(), gone.end());
  if (!clients_.empty()) needs_keys_ = true;
  return gone;
}

bool Access::is_removed(const std::string& client) const {
  const std::scoped_lock lock(mutex_);
  return removed_.contains(client);
}

// A web page can make its visitor's browser call 127.0.0.1, directly or under a name of its own. It
// cannot make the browser send a key, so with keys any name will do.
void Access::check_site(const HttpRequest& request) const {
  const std::string host = lower_case(request.header("host"));
  const std::string name = host.ends_with(']') ? host : host.substr(0, host.rfind(':'));
  const bool is_known = needs_keys_ || name.empty() || name == "localhost" || name == "127.0.0.1" ||
                        name == "[::1]" || name == settings_.host;
  const std::string origin = lower_case(request.header("origin"));
  if (is_known && (origin.empty() || origin == "http://" + host || origin == "https://" + host))
    return;
  fail(ErrorCode::forbidden, "the Host or Origin header names another site");
}

std::size_t Access::rate() const {
  return settings_.rate == 0 && needs_keys_ ? kRateWithKeys : settings_.rate;
}

std::string Access::admit(const HttpRequest& request) {
  constexpr std::string_view kScheme = "bearer ";
  const std::scoped_lock lock(mutex_);
  std::string client;
  if (needs_keys_) {
    const std::string_view given = request.header("authorization");
    if (lower_case(given.substr(0, kScheme.size())) != kScheme) {
      fail(ErrorCode::unauthorized,
           "this server needs a key: send 'Authorization: Bearer KEY', or set INSPAN_KEY");
    }
    const auto known = clients_.find(sha256({trim(given.substr(kScheme.size()))}));
    if (known == clients_.end())
      fail(ErrorCode::unauthorized, "the key is not one of this server's");
    client = known->second;
  } else if (request.user) {
    client = client_of_user(*request.user);
  } else {
    fail(ErrorCode::forbidden,
         "the system does not tell which user is calling, so this server needs keys: run 'inspan "
         "keys add NAME'");
  }
  const auto most = static_cast<double>(rate());
  if (most == 0) return client;
  Bucket& bucket = buckets_[client];
  bucket.used =
      std::max(0.0, bucket.used - most * (request.start - std::exchange(bucket.at, request.start)));
  if (bucket.used + 1 > most) fail(ErrorCode::busy, "you may make {} requests a second", most);
  ++bucket.used;
  return client;
}

}  // namespace inspan
