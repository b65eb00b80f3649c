#include "video/frame_pool.h"

#include <algorithm>
#include <cmath>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <utility>

#include "core/system/thread_pool.h"

namespace inspan {
namespace {

constexpr std::chrono::milliseconds kWaitBetweenCheckpoints(20);
/// A network delivers in bursts, which a live source may have waiting without a loss.
constexpr std::size_t kLiveBacklog = 8;
constexpr double kSoundLagSeconds = 1;

class FramePool {
 public:
  FramePool(FrameSource& source, const FrameChoice& choice, const FrameWork& work, Job& job)
      : source_(source), choice_(choice), work_(work), job_(job) {}
  FramePool(const FramePool&) = delete;
  FramePool& operator=(const FramePool&) = delete;

  ~FramePool() {
    source_.stop();
    {
      const std::scoped_lock lock(mutex_);
      is_closed_ = true;
    }
    can_read_.notify_all();
    can_work_.notify_all();
    for (std::thread& thread : threads_) thread.join();
  }

  FrameCounts run() {
    threads_.reserve(choice_.workers + 1);
    start([this] { read(); });
    for (std::size_t worker = 0; worker < choice_.workers; ++worker) start([this] { serve(); });
    FrameCounts counts;
    while (const std::optional<Started> done = next_done()) {
      if (!done->finish) continue;
      done->finish();
      counts.processed += done->is_chosen ? 1 : 0;
      job_.advance_frame(done->fraction);
    }
    const std::scoped_lock lock(mutex_);
    counts.dropped = dropped_;
    return counts;
  }

 private:
  struct Started {
    double fraction = 0;
    bool is_chosen = true;
    bool is_done = false;
    std::function<void()> finish{};  ///< Empty for a frame that could not be loaded.
  };

  void start(std::function<void()> body) {
    threads_.push_back(
        start_thread([this, body = std::move(body), scope = ProfileScope::current()] {
          const AdoptedProfileScope inside(scope);
          job_.guard(body);
        }));
  }

  std::optional<Frame> next_chosen() {
    const ProfileScope scope(job_.profiler(), "decode");
    while (!source_.is_stopped()) {
      job_.checkpoint();
      std::optional<Frame> frame = source_.next();
      const double beyond = frame && choice_.end ? frame->time - *choice_.end + kTimeSlack : -1;
      if (!frame || beyond >= (choice_.is_for_film && !source_.is_live ? kSoundLagSeconds : 0))
        break;
      unreported_gap_ += frame->gap.value_or(0);
      frame->is_chosen = frame->index % choice_.stride == 0;
      if (frame->time < choice_.start - kTimeSlack || beyond >= 0 ||
          (!frame->is_chosen && !choice_.is_for_film))
        continue;
      if (frame->gap) frame->gap = frame->is_chosen ? std::exchange(unreported_gap_, 0) : 0;
      return frame;
    }
    return std::nullopt;
  }

  void read() {
    if (choice_.start > 0) source_.skip_to(choice_.start);
    const std::size_t room = choice_.workers + (source_.is_live ? kLiveBacklog : 1);
    while (std::optional<Frame> frame = next_chosen()) {
      std::unique_lock lock(mutex_);
      can_read_.wait(lock, [&] { return is_closed_ || source_.is_live || waiting_.size() < room; });
      if (waiting_.size() == room) {
        dropped_gap_ += waiting_.front().gap.value_or(0);
        waiting_.pop_front();
        ++dropped_;
      }
      waiting_.push_back(std::move(*frame));
      can_work_.notify_one();
    }
    const std::scoped_lock lock(mutex_);
    is_all_read_ = true;
    can_finish_.notify_one();
  }

  [[nodiscard]] double fraction_at(const Frame& frame) const {
    const double end = std::min(choice_.end.value_or(HUGE_VAL),
                                source_.duration > 0 ? source_.duration : HUGE_VAL);
    if (end == HUGE_VAL || end <= choice_.start) return frame.extent;
    return (frame.time - choice_.start) / (end - choice_.start);
  }

  void serve() {
    Job own(Job::PartOf{job_});
    while (true) {
      std::unique_lock lock(mutex_);
      can_work_.wait(lock, [&] {
        return is_closed_ || (!waiting_.empty() && started_.size() < 2 * choice_.workers + 2);
      });
      if (is_closed_) return;
      Frame frame = std::move(waiting_.front());
      waiting_.pop_front();
      if (frame.gap && frame.is_chosen) *frame.gap += std::exchange(dropped_gap_, 0);
      Started& started = started_.emplace_back(Started{fraction_at(frame), frame.is_chosen});
      const std::size_t turn = turns_++;
      lock.unlock();
      can_read_.notify_one();

      const std::optional<Array> image = std::exchange(frame.load, {})(own);
      std::function<void()> finish;
      if (image) finish = work_(frame, *image, turn, own);
      lock.lock();
      started.finish = std::move(finish);
      started.is_done = true;
      if (&started == &started_.front()) can_finish_.notify_one();
    }
  }

  std::optional<Started> next_done() {
    while (true) {
      job_.checkpoint();
      std::unique_lock lock(mutex_);
      const auto is_ready = [&] {
        return started_.empty() ? is_all_read_ && waiting_.empty() : started_.front().is_done;
      };
      if (!can_finish_.wait_for(lock, kWaitBetweenCheckpoints, is_ready)) continue;
      if (started_.empty()) return std::nullopt;
      Started done = std::move(started_.front());
      started_.pop_front();
      can_work_.notify_one();
      return done;
    }
  }

  FrameSource& source_;
  const FrameChoice& choice_;
  const FrameWork& work_;
  Job& job_;
  std::vector<std::thread> threads_;
  double unreported_gap_ = 0;  // The reader's own.

  std::mutex mutex_;
  std::condition_variable can_read_;
  std::condition_variable can_work_;
  std::condition_variable can_finish_;
  std::deque<Frame> waiting_;
  std::deque<Started> started_;  // In order.
  std::size_t turns_ = 0;
  std::int64_t dropped_ = 0;
  double dropped_gap_ = 0;
  bool is_all_read_ = false;
  bool is_closed_ = false;
};

}  // namespace

FrameCounts process_frames(FrameSource& source, const FrameChoice& choice, const FrameWork& work,
                           Job& job) {
  job.begin_stage("frames", 0);
  FramePool pool(source, choice, work, job);
  FrameCounts counts;
  job.guard([&] { counts = pool.run(); });  // So a failure here stops the workers at once.
  job.checkpoint();
  return counts;
}

}  // namespace inspan
