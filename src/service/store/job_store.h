#pragma once

#include <filesystem>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "io/bytes.h"
#include "service/store/database.h"

namespace inspan {

/// Times are seconds since 1970, and 0 until they have come.
struct JobRecord {
  std::string id;
  std::string client;
  std::string operation;
  std::string state = "queued";  ///< "running" is never stored: after a crash, it starts again.
  std::int64_t priority = 0;
  double created = 0;
  double deadline = 0;
  double started = 0;
  double finished = 0;
  std::string media_type{};  ///< Of its input; once it is done, of its result.
  std::int64_t bytes = 0;    ///< On the disk.
  std::string error_code{};
  std::string error{};
  std::string idempotency_key{};
  std::string fingerprint{};  ///< Of the request that came with that key.
  std::string kernel{};       ///< Its definition, which may be deleted before the job runs.

  // Not stored.
  double progress = 0;
  std::string stage{};
};

/// Jobs on the disk: a row each, and files that count only while the row exists. Any thread may
/// call it.
class JobStore {
 public:
  enum class File : std::uint8_t { input, events, result };

  /// Removes what a crash has left behind.
  JobStore(Database& database, const std::filesystem::path& state);

  /// Whole and lasting, or not at all. Errors name no path.
  void write(const std::string& id, File file, const Pieces& contents) const;
  [[nodiscard]] Bytes read(const std::string& id, File file) const;
  [[nodiscard]] std::filesystem::path path_of(const std::string& id, File file) const;
  void discard(const std::string& id, File file) const;

  void save(const JobRecord& job);
  void remove(const std::string& id);

  /// `condition` is what follows WHERE.
  std::vector<JobRecord> select(std::string_view condition,
                                const std::vector<Database::Cell>& values = {});
  /// What the client's jobs take on the disk.
  std::size_t bytes_of(const std::string& client);

 private:
  Database& database_;
  std::filesystem::path folder_;
  std::mutex mutex_;  // Keeps the sums in step with the rows.
  std::map<std::string, std::int64_t> bytes_by_client_;
};

}  // namespace inspan
