#pragma once

#include <functional>
#include <optional>
#include <stdexcept>
#include <string>

#include "service/settings.h"
#include "service/worker_request.h"
#include "service/workers/channel.h"
#include "service/workers/process.h"

namespace inspan {

/// A worker had to be ended, or ended by itself. `what` completes "the worker ...".
struct WorkerLost : std::runtime_error {
  enum class Cause : std::uint8_t { killed, crashed, hung, memory, time, stopped, evicted };
  WorkerLost(Cause why, const std::string& words) : std::runtime_error(words), cause(why) {}
  [[nodiscard]] const char* cause_name() const;

  Cause cause;
};

/// The server's side of a process that runs requests, one at a time. For one thread at a time,
/// but for the calls that say otherwise.
class Worker {
 public:
  struct Watch {
    /// Asked ten times a second.
    std::function<bool()> should_stop = [] { return false; };
    std::function<void(std::string_view stage, double fraction)> on_progress{};
    std::function<void(std::string_view output, std::string_view json)> on_record{};
    /// Told what its files take on the disk so far, and of each part of its result.
    std::function<void(std::size_t bytes)> on_files{};
    std::function<void(std::size_t bytes)> on_result{};
    /// While this holds, the result is not written.
    std::function<bool()> lacks_memory = [] { return false; };
  };

  /// With a client, it runs in a sandbox for that client alone, and nothing that it sends is
  /// trusted. Only a sandbox that is being tried gets an `error_output`.
  Worker(const ServiceSettings& settings, SharedBlocks& blocks, std::optional<std::string> client,
         int error_output = -1);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  /// After it has thrown, the worker is of no more use.
  WorkerResponse run(const WorkerRequest& work, const Watch& watch);

  [[nodiscard]] const std::optional<std::string>& client() const { return client_; }
  [[nodiscard]] int process_id() const { return process_.id(); }
  [[nodiscard]] double idle_seconds() const { return steady_seconds() - last_heard_; }
  /// False if it has died, or should make way for a fresh one.
  bool is_fit();
  [[nodiscard]] bool is_within_memory() const;

  // One other thread may call these during a run. A sandbox counts with all of its processes.
  [[nodiscard]] std::size_t bytes() const;
  /// Since the last call.
  double take_cpu_seconds();
  [[nodiscard]] std::size_t ready_threads() const;
  void pause(bool pauses);
  [[nodiscard]] bool is_paused() const { return is_paused_; }
  /// Kills it for its memory.
  void evict();

 private:
  WorkerResponse converse(const WorkerRequest& work);
  WorkerResponse read_end(const Pieces& message);
  [[nodiscard]] std::vector<pid_t> processes() const;
  Bytes room_for_result(std::size_t bytes);
  void check();
  void check_files(double now);
  [[noreturn]] void explain_end();

  const ServiceSettings& settings_;
  SharedBlocks& blocks_;
  std::optional<std::string> client_;
  std::vector<Bytes> rooms_;  // No other request may get them while the process could write there.
  Process process_;
  std::unique_ptr<Channel> channel_;
  const Watch* watch_ = nullptr;
  double born_ = steady_seconds();
  double began_ = born_;
  double last_heard_ = born_;
  double last_checked_ = born_;
  double cpu_seconds_ = 0;
  double files_due_ = 0;
  double driver_seconds_ = 0;
  double paused_in_driver_ = 0;  // Seconds of those.
  std::atomic<bool> is_paused_{false};
  std::atomic<bool> is_evicted_{false};
  std::optional<double> told_to_stop_;
  bool is_spoilt_ = false;
  bool is_idle_ = true;
};

}  // namespace inspan
