#pragma once

#include <map>
#include <mutex>
#include <string>

#include "remote/form.h"
#include "service/memory_budget.h"
#include "service/settings.h"

namespace inspan {

/// Arrays and files that clients keep in the server's memory, each until it has gone unused for its
/// time. Any thread may call it.
class ArrayStore {
 public:
  static constexpr double kUsualSeconds = 3600;
  static constexpr std::size_t kMaxForClient = 1000;

  ArrayStore(const ServiceSettings& settings, MemoryBudget& budget)
      : settings_(settings), budget_(budget) {}

  /// Throws too_large unless the client could keep so much more.
  void require_room(const std::string& client, std::size_t bytes);
  /// Keeps all under their names, or throws too_large and keeps none.
  void add(const std::string& client, const Form& parts, double seconds = kUsualSeconds);
  /// These throw not_found, also for what is another client's.
  FormPart use(const std::string& client, const std::string& id);
  void remove(const std::string& client, const std::string& id);
  void remove_all_of(const std::string& client);
  /// Puts what is kept in the place of each field that is a handle.
  void resolve(const std::string& client, Form& form);

  [[nodiscard]] std::string list_json(const std::string& client) const;
  [[nodiscard]] std::size_t bytes() const;
  void sweep();

 private:
  struct Entry {
    FormPart part;
    double seconds = 0;
    double expires = 0;  // On the steady clock.
  };
  using Entries = std::map<std::string, Entry>;

  Entries::iterator find(const std::string& client, const std::string& id);
  void require_within_limits(const std::string& client, std::size_t count, std::size_t bytes);
  static std::size_t bytes_of(const Entries& entries);

  const ServiceSettings& settings_;
  MemoryBudget& budget_;
  mutable std::mutex mutex_;
  std::map<std::string, Entries> by_client_;
};

}  // namespace inspan
