#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "service/dispatcher.h"
#include "service/live_job.h"
#include "service/store/array_store.h"
#include "service/store/job_store.h"

namespace inspan {

/// Requests that outlive their request, and the server too. Any thread may call it, and may wait
/// for the disk. Another client's job is not_found.
class Jobs {
 public:
  Jobs(const ServiceSettings& settings, JobStore& store, Dispatcher& dispatcher, ArrayStore& arrays,
       DiskBudget& disk, Metrics& metrics, Log& log)
      : settings_(settings),
        store_(store),
        dispatcher_(dispatcher),
        arrays_(arrays),
        disk_(disk),
        metrics_(metrics),
        log_(log) {}

  /// Queues those that the last run of the server did not finish.
  void resume();

  /// The job is on the disk when this returns. A key that the client has used gives the earlier
  /// job, or throws conflict if that was for another request.
  JobRecord submit(const std::string& client, WorkerRequest work,
                   const std::string& idempotency_key);

  std::shared_ptr<LiveJob> find(const std::string& client, const std::string& id);
  /// The newest first.
  std::vector<JobRecord> list(const std::string& client, std::size_t most, std::size_t skipped);
  /// Throws the job's error, or conflict if it has not ended.
  Content result_of(const JobRecord& job) const;
  /// Does nothing to one that has ended, unless it is also to be forgotten.
  JobRecord cancel(const std::string& client, const std::string& id, bool forgets);

  /// Ends those that the operator has cancelled or removed in the database.
  void follow_operator();
  /// Removes those that have expired or been abandoned, and saves ends that a full disk refused.
  void sweep();

 private:
  std::optional<JobRecord> earlier(const JobRecord& job);
  std::shared_ptr<LiveJob> make_live(const JobRecord& job);
  void queue(const JobRecord& job, const std::shared_ptr<LiveJob>& live);
  void load_order(const JobRecord& job, WorkerRequest& work) const;
  void end(LiveJob& live, WorkerResponse response);
  void settle(LiveJob& live);
  void note_running(LiveJob& live);

  const ServiceSettings& settings_;
  JobStore& store_;
  Dispatcher& dispatcher_;
  ArrayStore& arrays_;
  DiskBudget& disk_;
  Metrics& metrics_;
  Log& log_;
  std::mutex mutex_;                                      // Held while a row is written.
  std::map<std::string, std::shared_ptr<LiveJob>> live_;  // Those whose end is not on the disk.
};

}  // namespace inspan
