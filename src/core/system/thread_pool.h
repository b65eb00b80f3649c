#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace inspan {

/// Starts a thread that takes no signals: those belong to the host program's own threads.
std::thread start_thread(std::function<void()> body);

/// Helper threads, started on first need and shared by all callers.
class ThreadPool {
 public:
  ThreadPool() = default;
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;
  ~ThreadPool();

  /// Runs `body` on the caller and on up to `threads - 1` helpers that come free meanwhile, and
  /// returns when all have left it. No helper is promised, so `body` must draw its work from a
  /// queue. It must not throw.
  void run(int threads, const std::function<void()>& body);

 private:
  struct Call {
    const std::function<void()>* body;
    int open_places;
    std::atomic<int> helpers_inside{0};
  };

  void grow(std::size_t helpers);
  void serve();

  std::mutex mutex_;
  std::condition_variable work_offered_;
  std::condition_variable helper_left_;
  std::deque<Call*> calls_;  // Those with open places.
  std::atomic<bool> has_calls_{false};
  std::vector<std::thread> helpers_;
  bool stopping_ = false;
};

}  // namespace inspan
