#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "service/time_used.h"

namespace inspan {

/// Threads for what would hold up the network's: the disk, and large bodies. A client gets only a
/// few at a time, so it waits for no chores but its own.
class IoPool {
 public:
  struct Chore {
    std::function<void()> run;  ///< It must not throw.
    /// Whether running it would now only end it, and free what it holds.
    std::function<bool()> is_over;
  };

  IoPool(std::size_t chores_of_client, TimeUsed& time);
  IoPool(const IoPool&) = delete;
  IoPool& operator=(const IoPool&) = delete;
  /// Finishes them all.
  ~IoPool();

  void add(const std::string& client, Chore chore);
  /// Runs, out of turn, those that are over.
  void sweep();

 private:
  struct Line {
    std::deque<Chore> waiting;
    std::size_t begun = 0;
  };

  void begin_next(const std::string& client);
  void serve();

  std::size_t chores_of_client_;
  TimeUsed& time_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::string, Line> lines_;
  std::deque<std::pair<std::string, Chore>> ready_;
  std::size_t begun_ = 0;
  bool is_closing_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace inspan
