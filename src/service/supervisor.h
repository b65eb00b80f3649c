#pragma once

#include <atomic>
#include <condition_variable>
#include <list>
#include <mutex>
#include <set>
#include <thread>
#include <vector>

#include "service/ticket.h"
#include "service/time_used.h"
#include "service/workers/worker_pool.h"

namespace inspan {

/// What one client's running work wants of the cores.
struct CoreClaim {
  std::string client;
  double used = 0;   ///< Seconds, lately.
  double cores = 0;  ///< Its threads that are ready to run.
};

/// The clients that run now: the one that has used least, and after it as many as find a core.
std::set<std::string> clients_to_run(std::vector<CoreClaim> claims, double cores);

/// Measures the workers that run. It pauses those of clients who are ahead in time, and ends those
/// whose memory the budget takes back. Any thread may call it.
class Supervisor {
 public:
  /// A worker's run of a ticket, under watch until this is destroyed.
  class Run {
   public:
    Run(Supervisor& supervisor, Ticket& ticket, Worker& worker, MemoryBudget::Hold& memory);
    Run(const Run&) = delete;
    Run& operator=(const Run&) = delete;
    ~Run();

    /// For a result that is about to be written.
    void add_memory(std::size_t bytes);
    /// It must run, to hear that it is cancelled.
    void let_end() { is_ending_ = true; }

   private:
    friend Supervisor;
    void measure_memory();
    void charge(double now);
    [[nodiscard]] bool is_overdue(double now) const;

    Supervisor& supervisor_;
    Ticket& ticket_;
    Worker& worker_;
    MemoryBudget::Hold& memory_;
    std::list<Run*>::iterator place_;
    std::size_t result_bytes_ = 0;
    double charged_at_ = steady_seconds();
    double active_seconds_ = 0;
    double cores_ = 1;
    bool was_measured_ = false;
    std::atomic<bool> is_ending_{false};
  };

  Supervisor(const ServiceSettings& settings, MemoryBudget& memory, TimeUsed& time,
             WorkerPool& workers, SharedBlocks& blocks);
  Supervisor(const Supervisor&) = delete;
  Supervisor& operator=(const Supervisor&) = delete;
  ~Supervisor();

 private:
  void watch();
  void measure_overhead();
  void free_idle_memory();
  // These need the lock.
  void watch_memory(double now);
  void measure_time(double now);
  void share_cores(double now);

  const ServiceSettings& settings_;
  MemoryBudget& memory_;
  TimeUsed& time_;
  WorkerPool& workers_;
  SharedBlocks& blocks_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::list<Run*> runs_;
  bool has_paused_ = false;
  bool is_closing_ = false;
  std::atomic<bool> overhead_has_changed_{false};
  std::thread thread_;
};

}  // namespace inspan
