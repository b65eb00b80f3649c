#include "schedule/queues/housekeeper.h"

#include <cstdlib>
#include <set>
#include <utility>

#include "core/system/per_process.h"
#include "core/system/thread_pool.h"

namespace inspan {

namespace {

constexpr std::chrono::milliseconds kBusyPause(1);
constexpr std::chrono::milliseconds kIdlePause(500);
constexpr std::chrono::seconds kLongestExit(5);

struct Housekeepers {
  std::mutex mutex;
  std::set<Housekeeper*> all;
};

}  // namespace

void Housekeeper::attend(bool has_commands) {
  if (has_commands) is_called_ = true;
  if (is_started_ && !(has_commands && is_dozing_)) return;
  const std::scoped_lock lock(mutex_);
  called_.notify_one();
  if (is_started_ || is_stopping_) return;
  thread_ = start_thread([this] { serve(); });
  is_started_ = true;
  auto& others = per_process<Housekeepers>();
  const std::scoped_lock listing(others.mutex);
  others.all.insert(this);
  // Now, so that it runs before the handlers of a driver that is open. Python's module has no
  // atexit.
  on_exit(finish_at_exit, nullptr);
}

void Housekeeper::serve() {
  while (true) {
    bool is_busy = false;
    {
      const std::scoped_lock working(working_);
      if (is_stopping_) return;
      is_called_ = false;
      is_busy = chores_();
    }
    std::unique_lock lock(mutex_);
    is_dozing_ = !is_busy;
    if (!is_busy) called_.wait_for(lock, kIdlePause, [&] { return is_called_ || is_stopping_; });
    is_dozing_ = false;
    // Also after a call: a loop makes many in that time.
    called_.wait_for(lock, kBusyPause, [&] { return is_stopping_.load(); });
  }
}

void Housekeeper::stop() {
  {
    const std::scoped_lock lock(mutex_);
    is_stopping_ = true;
    called_.notify_one();
  }
  if (!thread_.joinable()) return;
  thread_.join();
  auto& others = per_process<Housekeepers>();
  const std::scoped_lock lock(others.mutex);
  others.all.erase(this);
}

void Housekeeper::finish_at_exit(int /*status*/, void* /*unused*/) {
  auto& others = per_process<Housekeepers>();
  const std::scoped_lock lock(others.mutex);
  const auto deadline = std::chrono::system_clock::now() + kLongestExit;
  for (Housekeeper* keeper : std::exchange(others.all, {})) {
    // Its own thread does the chores, which may never return to a program that is ending.

    while ((keeper->is_called_ || !keeper->is_dozing_) &&
           std::chrono::system_clock::now() < deadline) {
      std::this_thread::sleep_for(kBusyPause / 4.0);
    }
    keeper->is_stopping_ = true;
    if (keeper->working_.try_lock_until(deadline)) keeper->working_.unlock();
  }
}

}  // namespace inspan
