#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <set>
#include <thread>
#include <vector>

#include "schedule/tokens/sharing.h"
#include "service/fair_queue.h"
#include "service/log.h"
#include "service/metrics.h"
#include "service/store/disk_budget.h"
#include "service/supervisor.h"

namespace inspan {

/// Gives tickets to workers, and makes up for workers that are lost. Any thread may call it.
class Dispatcher {
 public:
  /// What it works with. All must outlive it.
  struct Parts {
    const ServiceSettings& settings;
    WorkerPool& workers;
    Supervisor& supervisor;
    TimeUsed& time;
    MemoryBudget& memory;
    DiskBudget& disk;
    Metrics& metrics;
    Log& log;
  };

  explicit Dispatcher(const Parts& parts);
  Dispatcher(const Dispatcher&) = delete;
  Dispatcher& operator=(const Dispatcher&) = delete;
  ~Dispatcher() { close(); }

  /// Throws busy if the client's queue, or all of them together, are full.
  void require_room(const std::string& client) const;
  /// Throws if it brings a model, and clients' own code is not allowed.
  void require_allowed(const WorkerRequest& work) const;
  /// The ticket's on_end is called once: with `cancelled` if it was, or the server is ending.
  void submit(std::shared_ptr<Ticket> ticket);
  /// Ends waiting tickets that are cancelled or too late, and starts those whose time has come.
  void sweep();

  /// No more jobs start. After so long, all that still runs or waits is cancelled.
  void drain(double seconds);
  /// Cancels what runs, and waits for it.
  void close();

  struct Load {
    std::size_t queued = 0;
    std::size_t running = 0;
    double usual_seconds = 0;  ///< Between two tickets' ends, when all workers are busy.
  };
  [[nodiscard]] Load load() const;

 private:
  void serve();
  // These two need the lock.
  void keep_spare_thread();
  [[nodiscard]] std::size_t threads_for(const Ticket& ticket) const;
  /// Nothing if it must wait for memory, and start again.
  std::optional<WorkerResponse> run(Ticket& ticket, MemoryBudget::Hold& memory);
  std::optional<WorkerResponse> after_eviction(Ticket& ticket) const;
  WorkerResponse run_sandboxed(Ticket& ticket, MemoryBudget::Hold& memory);
  WorkerResponse attempt(Ticket& ticket, MemoryBudget::Hold& memory);
  [[nodiscard]] std::optional<Error> reason_to_stop(const Ticket& ticket) const;

  Parts parts_;
  Sharing sharing_{Sharing::Setup::of_machine()};

  mutable std::mutex mutex_;
  std::condition_variable has_work_;
  FairQueue queue_{parts_.settings.workers, parts_.time, parts_.memory};
  std::set<std::string> brief_callers_;  // Whose last call was brief.
  double mean_seconds_ = 0;
  bool is_closed_ = false;
  std::atomic<double> drained_by_{INFINITY};
  std::vector<std::thread> threads_;  // None ends early: a sandbox dies with its parent thread.
};

}  // namespace inspan
