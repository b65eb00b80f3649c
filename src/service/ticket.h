#pragma once

#include <cmath>
#include <functional>
#include <memory>
#include <string>

#include "service/memory_budget.h"
#include "service/worker_request.h"

namespace inspan {

/// A request on its way through the server.
struct Ticket {
  static constexpr int kUsualPriority = 5;

  std::string client;
  std::string id;  ///< The request's or the job's, for the log.
  WorkerRequest work{};
  bool is_job = false;
  int priority = kUsualPriority;  ///< 1 is the top.
  double deadline = INFINITY;     ///< On the steady clock.
  std::function<bool()> is_cancelled = [] { return false; };
  std::shared_ptr<const MemoryBudget::Hold> input{};  ///< A call's. A job's is on the disk.

  // These are called on the dispatcher's threads. on_start is called before each attempt.
  std::function<void(std::size_t place, std::string_view waits_for)> on_waiting{};
  std::function<void(Ticket&)> on_start{};
  std::function<void(std::string_view stage, double fraction)> on_progress{};
  std::function<void(std::string_view output, std::string_view json)> on_record{};
  std::function<void(WorkerResponse)> on_end{};

  std::size_t most_bytes = 0;  ///< That its worker was seen to have.
  /// What it waits for, once it has had to give its memory back.
  std::size_t needed_bytes = 0;

  // The queue fills these in.
  std::uint64_t arrival = 0;
  double started = 0;
  bool is_first = false;  ///< Its client had nothing of its kind running.
};

}  // namespace inspan
