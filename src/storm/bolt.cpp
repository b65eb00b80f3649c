#include "storm/bolt.h"

#include <condition_variable>
#include <deque>

#include "core/fail.h"
#include "core/system/thread_pool.h"

namespace inspan::storm {
namespace {

/// Storm keeps what does not fit, and so slows the spout.
constexpr std::size_t kMaxWaiting = 64;
constexpr std::chrono::milliseconds kBetweenSignsOfLife(500);

Tuple tuple_of(const Json& message) {
  const Json& fields = message.at("tuple");
  if (!fields.is_array() || fields.empty() || !fields[0].is_string()) {
    fail(ErrorCode::bad_input, "a tuple's first field must be an image's path or data URL");
  }
  Tuple tuple{message.at("id"), fields[0], "", Json::object()};
  if (fields.size() > 1) tuple.video = fields[1];
  if (fields.size() > 2) tuple.frame = parse_json(fields[2].get<std::string>(), "the field frame");
  if (!tuple.frame.is_object()) fail(ErrorCode::bad_input, "the field frame is no JSON object");
  return tuple;
}

class BoltWorkers {
 public:
  BoltWorkers(Multilang& storm, const std::function<void(Tuple&)>& take)
      : storm_(storm), take_(take) {}
  BoltWorkers(const BoltWorkers&) = delete;
  BoltWorkers& operator=(const BoltWorkers&) = delete;
  /// Finishes what is waiting.
  ~BoltWorkers() {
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

  void add(Json message) {
    std::unique_lock lock(mutex_);
    // No heartbeat is read meanwhile, but Storm takes any message for a sign of life.
    while (!has_room_.wait_for(lock, kBetweenSignsOfLife,
                               [&] { return waiting_.size() < kMaxWaiting; })) {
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
      const Json message = std::move(waiting_.front());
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
  std::deque<Json> waiting_;
  bool is_closed_ = false;
};

}  // namespace

void serve_tuples(Multilang& storm, std::size_t threads, const std::function<void(Tuple&)>& take) {
  BoltWorkers workers(storm, take);
  workers.hire(threads);
  while (std::optional<Json> message = storm.receive()) {
    if (!message->is_object()) continue;  // The tasks that a tuple went to.
    const Json& stream = (*message)["stream"];
    if (stream == "__heartbeat") {
      storm.sync();
    } else if (!message->contains("id")) {
      storm.report("a tuple has no id");
    } else if (stream == "__tick") {
      storm.command("ack", message->at("id"));
    } else {
      workers.add(*std::move(message));
    }
  }
}

}  // namespace inspan::storm
