#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <vector>

// A test double of libcuda.so.1. It takes real cubins, checks each call as the driver's manual
// says, and runs the same kernel text compiled for the host. No GPU instruction is executed.

namespace cuda_double {

/// An H100, roughly. Its figures decide when each command is seen to end.
struct CardModel {
  int multiprocessors = 132;
  int threads_per_multiprocessor = 2048;
  double latency_seconds = 4e-6;  ///< Of each command; a wait for one takes twice that.
  double memory_bytes_per_second = 3e12;
  double link_bytes_per_second = 25e9;  ///< Each way, from pinned memory.
  double instructions_per_second = 28e12;
  double thread_instructions_per_second = 0.3e9;  ///< So a launch that is too small is no quicker.
  /// Stretches every time, so that few cores beside it stand for many.
  double slowdown = 1;
};

/// What one thread of a launch does.
struct ThreadWork {
  double instructions = 0;  ///< By default, each of the cubin's once.
  double bytes = 0;         ///< Of the card's memory; by default, its share of the buffers.
};

/// A command's place on the steady clock.
struct Interval {
  std::string name;  ///< The kernel's, "upload" or "download".
  double begin = 0;
  double end = 0;
};

/// A step is a basic block of the kernel's text, as the host's compiler leaves it.
struct LaunchSample {
  std::string kernel;
  double threads = 0;
  double instructions = 0;   ///< Of the cubin.
  double longest_steps = 0;  ///< Of the threads in its first group.
  double mean_steps = 0;
};

struct Control {
  std::vector<int> architectures = {75, 90};  ///< One for each card.
  int init_status = 0;
  long failing_call =
      -1;  ///< Counted from 0; calls that free something or ask for an event do not count.
  int failure = 700;

  bool fails_late = false;  ///< The failing call succeeds, and the next event that is asked fails.
  long calls = 0;
  int max_threads = 1024;  ///< In a group. A kernel of many registers gets fewer.

  CardModel card;
  std::function<void(const std::string& kernel, const std::vector<long long>& arguments,
                     ThreadWork& work)>
      describe_work;
  /// Large launches and copies then only take their time, and results are rubbish.
  bool only_times = false;
  /// Runs the first group of each launch that only takes its time, and leaves no trace of that.
  /// The results are zeros.
  bool samples_launches = false;
  std::vector<LaunchSample> samples;
  bool forces_tf32 = false;
  bool keeps_intervals = false;
  std::vector<Interval> intervals;

  std::vector<std::string> violations;
};

/// Touch it only while no call is running.
Control& control();
/// Contexts, modules, streams, events and allocations that were not given back.
std::size_t live_objects();
/// How many contexts this thread has pushed and not popped.
std::size_t context_depth();

}  // namespace cuda_double
