#include "storm/bolt.h"

#include <condition_variable>
#include <deque>

#include "core/fail.h"
#include "core/thread_pool.h"

namespace inspan::storm {
namespace {

/// Storm keeps what does not fit, and so slows the spout.
constexpr std::size_t kMostWaiting = 64;
constexpr std::chrono::milliseconds kBetweenSignsOfLife(500);

Tuple tuple_of(const Tree& message) {
  const Tree& fields = message.at("tuple");
  if (!fields.is_array() || fields.empty() || !fields[0].is_string()) {
    fail(ErrorCode::bad_input, "a tuple's first field must be an image's path or data URL");
  }
  Tuple tuple{message.at("id"), fields[0], "", Tree::object()};
  if (fields.size() > 1) tuple.video = fields[1];
  if (fields.size() > 2) tuple.frame = parse_tree(fields[2].get<std::string>(), "the field frame");
  if (!tuple.frame.is_object()) fail(ErrorCode::bad_input, "the field frame is no JSON object");
  return tuple;
}

class Crew {
 public:
  Crew(Multilang& storm, const std::function<void(Tuple&)>& take) : storm_(storm), take_(take) {}
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  /// Finishes what is waiting.
  ~Crew() {
    {
      const std::scoped_lock lock(mutex_);
      is_closed_ = true;
    }
    has_work_.notify_all();
    for (std::thread& thread : threads_) thread.join();
  }

  void hire(std::size_t count) {
    threads_.reserve(count);
    while (threads_.size() < count) threads_.push_back(start_thread([this] { serve(); }));
  }

  void add(Tree message) {
    std::unique_lock lock(mutex_);
    // No heartbeat is read meanwhile, but Storm takes any message for a sign of life.
    while (!has_room_.wait_for(lock, kBetweenSignsOfLife,
                               [&] { return waiting_.size() < kMostWaiting; })) {
      storm_.sync();
    }
    waiting_.push_back(std::move(message));
    has_work_.notify_one();
  }

 private:
  void serve() {
    while (true) {
      std::unique_lock lock(mutex_);
      has_work_.wait(lock, [&] { return is_closed_ || !waiting_.empty(); });
      if (waiting_.empty()) return;
      const Tree message = std::move(waiting_.front());
      waiting_.pop_front();
      lock.unlock();
      has_room_.notify_one();
      try {
        Tuple tuple = tuple_of(message);
        take_(tuple);
      } catch (...) {
        storm_.report(current_fault().what());
        storm_.command("fail", message.at("id"));
      }
    }
  }

  Multilang& storm_;
  const std::function<void(Tuple&)>& take_;
  std::vector<std::thread> threads_;
  std::mutex mutex_;
  std::condition_variable has_work_;
  std::condition_variable has_room_;
  std::deque<Tree> waiting_;
  bool is_closed_ = false;
};

}  // namespace

void serve_tuples(Multilang& storm, std::size_t threads, const std::function<void(Tuple&)>& take) {
  Crew crew(storm, take);
  crew.hire(threads);
  while (std::optional<Tree> message = storm.receive()) {
    if (!message->is_object()) continue;  // The tasks that a tuple went to.
    const Tree& stream = (*message)["stream"];
    if (stream == "__heartbeat") {
      storm.sync();
    } else if (!message->contains("id")) {
      storm.report("a tuple has no id");
    } else if (stream == "__tick") {
      storm.command("ack", message->at("id"));
    } else {
      crew.add(*std::move(message));
    }
  }
}

}  // namespace inspan::storm
