#pragma once

#include <atomic>
#include <cmath>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "core/files/files.h"
#include "service/store/job_store.h"

namespace inspan {

/// The members of a JSON object that tell where a job waits, each after a comma.
std::string place_json(const JobRecord& job);

/// A job as it is now, and its partial results, which are lines in a file. Any thread may call it,
/// and never waits for the disk.
class LiveJob {
 public:
  LiveJob(JobRecord record, std::filesystem::path events, DiskBudget& disk)
      : record_(std::move(record)), events_(std::move(events)), disk_(disk, record_.client) {}

  [[nodiscard]] JobRecord record() const;
  void change(const std::function<void(JobRecord&)>& how);

  // These are for the thread that runs it. A further attempt gives the same records again, and
  // those are passed over.
  void begin_attempt();
  void add_record(std::string_view output, std::string_view json);
  [[nodiscard]] std::size_t event_bytes() const { return event_bytes_; }
  /// Throws unless the client has room for so much besides the records.
  void claim_disk(std::size_t bytes) { disk_.resize(event_bytes_ + bytes); }
  void release_disk() { disk_.release(); }

  /// Lines of JSON, without the first `after` records: an empty text while there is nothing new,
  /// and nothing after the job's end.
  static std::function<std::optional<std::string>()> follow(std::shared_ptr<LiveJob> job,
                                                            std::size_t after, bool is_attached);
  /// Whether it has had attached followers, and none for so long that their client must be gone.
  [[nodiscard]] bool is_abandoned() const;

  std::atomic<bool> is_cancelled{false};
  std::atomic<bool> is_forgotten{false};
  bool is_stored_as_running = false;  ///< For the sweep alone.
  std::atomic<bool> is_over{false};   ///< No worker has it, or will.

 private:
  class Follower;

  std::atomic<int> attached_{0};
  std::atomic<double> last_attached_{INFINITY};
  mutable std::mutex mutex_;
  JobRecord record_;
  std::filesystem::path events_;
  DiskBudget::Claim disk_;
  std::optional<FileDescriptor> appended_;
  std::size_t records_written_ = 0;
  std::size_t records_of_attempt_ = 0;
  std::atomic<std::size_t> event_bytes_{0};  // Whole lines.
};

}  // namespace inspan
