#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace inspan {

/// A thread that looks after what outlives its call. It starts on first need.
class Housekeeper {
 public:
  /// `chores` gives true while commands are left, and is then called every millisecond; otherwise
  /// twice a second.
  explicit Housekeeper(std::function<bool()> chores) : chores_(std::move(chores)) {}
  Housekeeper(const Housekeeper&) = delete;
  Housekeeper& operator=(const Housekeeper&) = delete;
  ~Housekeeper() { stop(); }

  /// After a use of the device, which has left commands behind or not.
  void attend(bool has_commands);
  void stop();

 private:
  void serve();
  /// A driver must not be torn down while it works, or be called afterwards.
  static void finish_at_exit(int status, void* unused);

  std::function<bool()> chores_;
  std::timed_mutex working_;  // Held during the chores.
  std::mutex mutex_;
  std::condition_variable called_;
  std::atomic<bool> is_started_{false};
  std::atomic<bool> is_called_{false};
  std::atomic<bool> is_dozing_{false};
  std::atomic<bool> is_stopping_{false};
  std::thread thread_;
};

}  // namespace inspan
