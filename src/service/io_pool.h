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
  IoPool(std::size_t chores_of_client, TimeUsed& time)
      : chores_of_client_(chores_of_client), time_(time) {}
  IoPool(const IoPool&) = delete;
  IoPool& operator=(const IoPool&) = delete;
  /// Finishes them all.
  ~IoPool();

  /// It must not throw.
  void add(const std::string& client, std::function<void()> chore);

 private:
  struct Line {
    std::deque<std::function<void()>> waiting;
    std::size_t begun = 0;
  };
  using Chore = std::pair<std::string, std::function<void()>>;

  void begin_next(const std::string& client);
  void serve();

  std::size_t chores_of_client_;
  TimeUsed& time_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<std::string, Line> lines_;
  std::deque<Chore> ready_;
  std::size_t begun_ = 0;
  bool is_closing_ = false;
  std::vector<std::thread> threads_;
};

}  // namespace inspan
