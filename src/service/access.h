#pragma once

#include <map>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "service/http.h"
#include "service/store/database.h"

namespace inspan {

/// Who is calling, and whether they may.
class Access {
 public:
  static constexpr std::size_t kRateWithKeys = 1000;

  /// Throws if the server can be reached from other machines and has no key.
  Access(const ServiceSettings& settings, Database& database, bool is_loopback);

  /// Takes up keys that were added or removed, and gives the clients who have lost theirs. Once
  /// there has been one, all requests need one.
  std::vector<std::string> reload();
  [[nodiscard]] bool is_removed(const std::string& client) const;

  /// Throws forbidden if a page of another site is behind the request.
  void check_site(const HttpRequest& request) const;
  /// The client. Throws unauthorized, or busy beyond its rate.
  std::string admit(const HttpRequest& request);

  /// Requests a second for each client; 0 if there is no limit.
  [[nodiscard]] std::size_t rate() const;

 private:
  struct Bucket {
    double used = 0;
    double at = 0;
  };

  const ServiceSettings& settings_;
  Database& database_;
  std::atomic<bool> needs_keys_{false};
  mutable std::mutex mutex_;
  std::set<std::string> removed_;
  std::map<std::string, std::string> clients_;  // By their keys' hashes.
  std::map<std::string, Bucket> buckets_;
};

}  // namespace inspan
