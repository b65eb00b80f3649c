#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "core/job.h"
#include "device/device.h"

namespace inspan {

/// A device has a queue for each, so that they overlap.
enum class Lane : std::uint8_t { upload, compute, download };

/// How many commands of each lane are meant, counted from the first.
struct Fence {
  std::array<std::uint64_t, 3> commands{};

  static Fence of(Lane lane, std::uint64_t count) {
    Fence fence;
    fence[lane] = count;
    return fence;
  }

  std::uint64_t& operator[](Lane lane) { return commands[static_cast<std::size_t>(lane)]; }
  std::uint64_t operator[](Lane lane) const { return commands[static_cast<std::size_t>(lane)]; }
};

/// Gets a command's seconds by the device's clock, on any thread, once it has ended.
using Stopwatch = std::function<void(double seconds)>;

/// A device's queues, and how far it has got in them. All threads' kernels are in one order, so a
/// buffer can pass from one to the next without a wait. Any thread may call it; all but `loss` and
/// the calls that only look throw DeviceLost once the device is.
class Timeline {
 public:
  struct Command {
    Lane lane = Lane::compute;
    std::string_view name;
    std::size_t bytes = 0;            ///< Of a copy.
    std::uint64_t after_kernels = 0;  ///< A copy starts once so many compute commands have ended.
    bool holds_up_kernels = false;    ///< Later kernels start only after this copy.
    bool is_unbounded = false;
    std::shared_ptr<const void> held{};  ///< Until it has ended.
    Stopwatch stopwatch{};
  };

  explicit Timeline(Device& device);

  /// Calls `enqueue(queue, number)` under the lock, and gives a fence behind the command.
  template <class Enqueue>
  Fence issue(Command command, Job& job, const Enqueue& enqueue) {
    const std::scoped_lock lock(mutex_);
    try {
      Queue& queue = prepare(command, job);
      enqueue(queue, state_of(command.lane).issued + 1);
      return note(command, job);
    } catch (const DeviceLost& loss) {
      note_loss(loss.what());
      throw;
    }
  }

  /// Sends every command on its way, and gives a fence behind them.
  Fence flush();
  /// The same, but behind commands that are under way it leaves the sending to the next flush: an
  /// event costs about as much as a launch.
  Fence flush_if_idle();
  /// For work of about so many seconds that is to be queued. Waits if the device is far behind.
  void make_way(double seconds, Job& job);
  /// Sleeps until then. Throws if the job ends first.
  void wait(const Fence& fence, Job& job);

  /// Asks the driver what has ended, and notices a hang. False if commands are left.
  bool poll();
  /// As of the last poll. After a loss, nothing is left to end.
  [[nodiscard]] bool has_passed(const Fence& fence) const;
  [[nodiscard]] std::uint64_t ended(Lane lane) const {
    return lanes_[static_cast<std::size_t>(lane)].ended;
  }
  [[nodiscard]] double idle_seconds() const;
  /// Keeps the object, which may hold so many of the host's bytes, until the fence is passed.
  void hold(std::shared_ptr<const void> object, const Fence& fence, std::size_t bytes = 0);

  [[nodiscard]] std::optional<std::string> loss() const;
  void lose(const std::string& cause);

 private:
  struct Mark {
    std::uint64_t commands = 0;
    EventPtr event;
    double expected_seconds = 0;  ///< Of all work up to it.
    Stopwatch stopwatch{};
  };

  struct Held {
    Fence until;
    std::shared_ptr<const void> object;
    std::size_t bytes = 0;
  };

  struct LaneState {
    std::unique_ptr<Queue> queue;
    std::uint64_t issued = 0;
    std::uint64_t marked = 0;
    std::atomic<std::uint64_t> ended{0};
    std::deque<Mark> marks;
    double profiled_until = 0;
  };

  LaneState& state_of(Lane lane) { return lanes_[static_cast<std::size_t>(lane)]; }

  // These need the lock.
  Queue& prepare(const Command& command, const Job& job);
  Fence note(Command& command, const Job& job);
  Stopwatch profiling(const Command& command, Profiler& profiler);
  void mark(LaneState& lane);
  bool retire(LaneState& lane);
  void note_loss(const std::string& cause);
  void require_device() const;

  Device& device_;
  double timeout_seconds_;
  mutable std::mutex mutex_;
  std::deque<Held> held_;  // Outlives the queues, whose commands use it.
  std::size_t held_bytes_ = 0;
  std::array<LaneState, 3> lanes_;
  double expected_seconds_ = 0;  // Sums since the start: of all work, the marked and the ended.
  double expected_marked_ = 0;
  double expected_ended_ = 0;
  std::uint64_t last_unbounded_ = 0;
  double polled_at_ = 0;
  double stalled_seconds_ = 0;
  std::atomic<double> busy_at_{0};
  std::atomic<bool> is_lost_{false};
  std::string loss_;  // Set once, before is_lost_.
};

}  // namespace inspan
