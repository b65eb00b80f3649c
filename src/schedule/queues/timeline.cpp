#include "schedule/queues/timeline.h"

#include <algorithm>
#include <thread>

#include "core/fail.h"
#include "core/text.h"
#include "device/driver_call.h"

namespace inspan {

namespace {

constexpr double kDefaultTimeoutSeconds = 60;
// What may be queued. More would keep a cancelled job on the device, and other threads off it;
// and CUDA's own queue spins a core when it is full, at about a thousand commands.
constexpr double kMaxQueuedSeconds = 0.25;
constexpr std::uint64_t kMaxQueuedCommands = 512;
constexpr std::size_t kMaxHeldBytes = 64 * kMebibyte;  // Of arrays that only commands still need.
constexpr std::uint64_t kMarksInFullQueue = 8;
// Going to sleep and waking takes about as long.
constexpr double kSpinSeconds = 50e-6;
constexpr double kLongestNapSeconds = 2e-3;

double timeout_seconds() {
  const auto setting = environment("INSPAN_DEVICE_TIMEOUT");
  if (!setting) return kDefaultTimeoutSeconds;
  const double seconds = parse_number<double>(*setting).value_or(0);
  if (seconds > 0) return seconds;
  fail(ErrorCode::invalid_argument, "INSPAN_DEVICE_TIMEOUT must be seconds above 0, not {}",
       quote(*setting));
}

}  // namespace

Timeline::Timeline(Device& device) : device_(device), timeout_seconds_(timeout_seconds()) {}

void Timeline::require_device() const {
  if (is_lost_) throw DeviceLost(loss_);
}

void Timeline::note_loss(const std::string& cause) {
  if (is_lost_) return;
  loss_ = cause;
  is_lost_ = true;
}

void Timeline::lose(const std::string& cause) {
  const std::scoped_lock lock(mutex_);
  note_loss(cause);
}

std::optional<std::string> Timeline::loss() const {
  return is_lost_ ? std::optional(loss_) : std::nullopt;
}

void Timeline::mark(LaneState& lane) {
  if (lane.marked == lane.issued) return;
  if (std::ranges::all_of(lanes_, [](const LaneState& one) { return one.marks.empty(); })) {
    polled_at_ = steady_seconds();
    busy_at_ = polled_at_;
  }
  try {
    lane.marks.push_back({lane.issued, lane.queue->record(), expected_seconds_});
  } catch (const Error& error) {
    note_loss(error.what());  // Nothing could tell when those commands have ended.
    require_device();
  }
  lane.marked = lane.issued;
  if (&lane == &state_of(Lane::compute)) expected_marked_ = expected_seconds_;
}

Queue& Timeline::prepare(const Command& command, const Job& job) {
  require_device();
  LaneState& lane = state_of(command.lane);
  LaneState& kernels = state_of(Lane::compute);
  for (LaneState* used : {&lane, &kernels}) {
    if (used->queue == nullptr) used->queue = device_.open_queue();
  }
  // Also so that a later upload can wait for these kernels without the next.
  if (command.lane != Lane::compute) mark(kernels);
  if (command.after_kernels > kernels.ended) {
    lane.queue->wait_for(
        *std::ranges::lower_bound(kernels.marks, command.after_kernels, {}, &Mark::commands)
             ->event);
  }
  if (command.stopwatch || job.profiler() != nullptr) {
    mark(lane);
    lane.queue->start_timer();
  }
  return *lane.queue;
}

Fence Timeline::note(Command& command, const Job& job) {
  LaneState& lane = state_of(command.lane);
  LaneState& kernels = state_of(Lane::compute);
  ++lane.issued;
  if (command.is_unbounded) last_unbounded_ = lane.issued;
  // With the commands that it depends on, whose failure it need not share.
  Fence fence;
  fence[Lane::upload] = state_of(Lane::upload).issued;
  fence[Lane::compute] = command.after_kernels;
  fence[command.lane] = lane.issued;
  if (command.held != nullptr) held_.push_back({fence, std::move(command.held)});

  if (job.profiler() != nullptr) command.stopwatch = profiling(command, *job.profiler());
  if (!command.stopwatch && command.lane == Lane::compute) return fence;
  mark(lane);
  lane.marks.back().stopwatch = std::move(command.stopwatch);
  try {
    if (command.holds_up_kernels) kernels.queue->wait_for(*lane.marks.back().event);
  } catch (const Error& error) {
    throw DeviceLost(error.what());  // Kernels could overtake the copy.
  }
  return fence;
}

/// A device's clock gives a span its length. It is put as early as what it waited for allows.
Stopwatch Timeline::profiling(const Command& command, Profiler& profiler) {
  const ProfileSpan queued{.path = ProfileScope::path_of(&profiler, command.name),
                           .device = device_.info().id,
                           .activity = command.bytes > 0 ? Activity::transfer : Activity::compute,
                           .begin = steady_seconds(),
                           .bytes = command.bytes};
  LaneState* lane = &state_of(command.lane);
  const LaneState* feeder = command.lane == Lane::upload ? lane : lane - 1;
  return [queued, lane, feeder, profiler = profiler.shared_from_this(),
          inner = command.stopwatch](double seconds) {
    if (inner) inner(seconds);
    ProfileSpan span = queued;
    const double earliest = std::max({span.begin, lane->profiled_until, feeder->profiled_until});
    span.begin = std::min(earliest, steady_seconds() - seconds);
    lane->profiled_until = span.end = span.begin + seconds;
    profiler->add(std::move(span), lane);
  };
}

Fence Timeline::flush() {
  const std::scoped_lock lock(mutex_);
  require_device();
  mark(state_of(Lane::compute));
  return {{lanes_[0].issued, lanes_[1].issued, lanes_[2].issued}};
}

Fence Timeline::flush_if_idle() {
  const std::scoped_lock lock(mutex_);
  require_device();
  if (LaneState& kernels = state_of(Lane::compute); kernels.marks.empty()) mark(kernels);
  return {{lanes_[0].issued, lanes_[1].issued, lanes_[2].issued}};
}

void Timeline::make_way(double seconds, Job& job) {
  std::unique_lock lock(mutex_);
  require_device();
  LaneState& kernels = state_of(Lane::compute);
  const auto fullness = [&](std::uint64_t commands, double expected) {
    return std::max(static_cast<double>(kernels.issued - commands) / kMaxQueuedCommands,
                    (expected_seconds_ - expected) / kMaxQueuedSeconds);
  };
  if (fullness(kernels.marked, expected_marked_) >= 1.0 / kMarksInFullQueue) mark(kernels);
  Fence half;
  if (kernels.marks.size() > 1 && fullness(kernels.ended, expected_ended_) >= 1) {
    // The last is left, so that the device never runs dry.
    half[Lane::compute] =
        std::find_if(kernels.marks.begin(), kernels.marks.end() - 2, [&](const Mark& one) {
          return fullness(one.commands, one.expected_seconds) <= 0.5;
        })->commands;
  }
  if (held_bytes_ > kMaxHeldBytes)
    half[Lane::compute] =
        std::max(half[Lane::compute], held_[held_.size() / 2].until[Lane::compute]);
  expected_seconds_ += seconds;
  lock.unlock();
  if (half[Lane::compute] > 0) wait(half, job);
}

bool Timeline::retire(LaneState& lane) {
  const std::uint64_t before = lane.ended;
  for (; !lane.marks.empty() && lane.marks.front().event->is_done(); lane.marks.pop_front()) {
    const Mark& done = lane.marks.front();
    if (done.stopwatch) done.stopwatch(done.event->seconds());
    if (&lane == &state_of(Lane::compute)) expected_ended_ = done.expected_seconds;
    lane.ended = done.commands;
  }
  return lane.ended != before;
}

bool Timeline::poll() {
  std::vector<std::shared_ptr<const void>> released;  // After the lock is.
  const std::scoped_lock lock(mutex_);
  if (is_lost_) return true;  // What it held stays: a device that hangs may yet use it.
  const double now = steady_seconds();
  bool is_busy = false;
  try {
    // A process that was stopped has not given the device that time.
    stalled_seconds_ += std::min(now - std::exchange(polled_at_, now), 1.0);
    for (LaneState& lane : lanes_) {
      if (!lane.marks.empty()) busy_at_ = now;
      if (retire(lane)) stalled_seconds_ = 0;
      is_busy = is_busy || !lane.marks.empty();
    }
  } catch (const Error& error) {
    note_loss(error.what());
    return true;
  }
  for (; !held_.empty() && has_passed(held_.front().until); held_.pop_front()) {
    released.push_back(std::move(held_.front().object));
    held_bytes_ -= held_.front().bytes;
  }
  if (!is_busy || last_unbounded_ > ended(Lane::compute)) stalled_seconds_ = 0;
  if (stalled_seconds_ > timeout_seconds_) {
    note_loss(fmt::format("it hangs: no command has ended for {:g} seconds (INSPAN_DEVICE_TIMEOUT)",
                          timeout_seconds_));
  }
  return !is_busy;
}

bool Timeline::has_passed(const Fence& fence) const {
  return is_lost_ || std::ranges::equal(lanes_, fence.commands,
                                        [](const LaneState& lane, std::uint64_t commands) {
                                          return lane.ended >= commands;
                                        });
}

double Timeline::idle_seconds() const {
  const std::scoped_lock lock(mutex_);
  const bool is_idle =
      std::ranges::all_of(lanes_, [](const LaneState& lane) { return lane.ended == lane.issued; });
  return is_idle && !is_lost_ ? steady_seconds() - busy_at_ : 0;
}

void Timeline::hold(std::shared_ptr<const void> object, const Fence& fence, std::size_t bytes) {
  if (!is_lost_ && has_passed(fence)) return;
  const std::scoped_lock lock(mutex_);
  held_.push_back({fence, std::move(object), bytes});
  held_bytes_ += bytes;
}

// The drivers' own waits cannot be cancelled or given a limit, and by default spin a core.
void Timeline::wait(const Fence& fence, Job& job) {
  {
    const std::scoped_lock lock(mutex_);
    require_device();
    LaneState& kernels = state_of(Lane::compute);
    if (fence[Lane::compute] > kernels.marked) mark(kernels);
  }
  const DriverCall watched;
  const double start = steady_seconds();
  for (poll(); !has_passed(fence); poll()) {
    job.checkpoint();
    const double waited = steady_seconds() - start;
    if (waited < kSpinSeconds) continue;
    std::this_thread::sleep_for(
        std::chrono::duration<double>(std::min(waited / 32, kLongestNapSeconds)));
  }
  require_device();
}

}  // namespace inspan
