#pragma once

#include <filesystem>
#include <mutex>
#include <string>
#include <vector>

#include "io/bytes.h"
#include "service/store/database.h"
#include "service/store/disk_budget.h"

namespace inspan {

/// Times are seconds since 1970, and 0 until they have come.
struct JobRecord {
  std::string id;
  std::string client;
  std::string operation;
  std::string state = "queued";  ///< "running" is stored only for the operator to see.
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
  std::string input{};        ///< What it works on, for people.

  // Not stored.
  double progress = 0;
  std::string stage{};
  std::size_t place = 0;  ///< Among its client's jobs that wait, from 1; 0 if not known.
  std::string waits_for{};

  /// Ends it in that state, with nothing on the disk but so many bytes and its row.
  void end(std::string_view how, std::size_t file_bytes);
};

/// Jobs on the disk: a row each, and files that count only while the row exists. Any thread may
/// call it.
class JobStore {
 public:
  enum class File : std::uint8_t { input, events, result };

  /// What a row costs, so that small jobs too are bounded by the limit on storage.
  static constexpr std::size_t kRowBytes = 8192;

  /// Only a server has a budget.
  JobStore(Database& database, const std::filesystem::path& state, DiskBudget* budget = nullptr)
      : database_(database), folder_(state / "jobs"), budget_(budget) {}

  /// Removes what a crash has left behind. For a server that is starting.
  void tidy();
  /// Tells the budget what is stored.
  void count();

  /// Whole and lasting, or not at all. Errors name no path.
  void write(const std::string& id, File file, const Pieces& contents) const;
  [[nodiscard]] Bytes read(const std::string& id, File file) const;
  [[nodiscard]] std::filesystem::path path_of(const std::string& id, File file) const;
  void discard(const std::string& id, File file) const;

  void add(const JobRecord& job);
  /// Saves its state, unless its row has ended or gone, as by the operator's hand: then false.
  bool update(const JobRecord& job);
  /// These work on a full disk too.
  void remove(const std::string& id);
  /// For the operator, whom a running server then follows. False if it had ended.
  bool cancel(JobRecord job);
  void cancel_all_of(const std::string& client);

  /// `condition` is what follows WHERE.
  std::vector<JobRecord> select(std::string_view condition,
                                const std::vector<Database::Cell>& values = {});

 private:
  Database& database_;
  std::filesystem::path folder_;
  DiskBudget* budget_;
  std::mutex mutex_;  // Keeps the budget in step with the rows.
};

}  // namespace inspan
