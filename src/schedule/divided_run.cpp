#include "schedule/divided_run.h"

#include <algorithm>
#include <condition_variable>
#include <thread>

#include "core/fail.h"
#include "core/system/thread_pool.h"
#include "schedule/admission.h"
#include "schedule/chunk_queue.h"
#include "schedule/engine.h"
#include "schedule/placement/device_choice.h"
#include "schedule/tasks/device_runner.h"

namespace inspan {
namespace {

constexpr double kShortestCpuChunkSeconds = 20e-6;
constexpr double kShortestDeviceChunkSeconds = 1e-3;
/// For a device that works alone. Its runner cuts a chunk into launches, and need not wait between.
constexpr double kLoneChunkSeconds = 0.5;
constexpr std::chrono::milliseconds kWaitBetweenCheckpoints(10);
// A device that was refused a token joins later only while the CPU has this much left to do.
constexpr double kSecondsLeftToJoinWarm = 0.05;
constexpr double kSecondsLeftToJoinCold = 1;

class Execution {
 public:
  Execution(Task& task, const TaskLayout& layout, Job& job, Division& division)
      : task_(task),
        layout_(layout),
        job_(job),
        division_(division),
        admission_(layout, job, division),
        queue_(layout.items, queue_workers(), division.stealing) {}

  void run() {
    // The calling thread serves the CPU, or else the first device.
    std::size_t own = 0;
    for (std::size_t worker = 0; worker < division_.workers.size(); ++worker) {
      if (division_.workers[worker].slot == nullptr) own = worker;
    }
    std::vector<std::thread> threads;
    job_.guard([&] {
      threads.reserve(division_.workers.size());
      for (std::size_t worker = 0; worker < division_.workers.size(); ++worker) {
        const bool has_work =
            division_.workers[worker].share > 0 || division_.workers[worker].joins_late;
        if (worker != own && has_work) threads.push_back(start_runner(worker));
      }
      serve(own);
      wait_for_runners(threads.size());
    });
    for (std::thread& thread : threads) thread.join();
    job_.checkpoint();
    if (has_leftovers_) redo_leftovers();
    admission_.report_refusals();
  }

  [[nodiscard]] std::size_t items_redone() const { return items_redone_; }

 private:
  [[nodiscard]] std::vector<ChunkQueue::Worker> queue_workers() const {
    std::vector<ChunkQueue::Worker> workers;
    for (const Assignment& worker : division_.workers) {
      const bool is_cpu = worker.slot == nullptr;
      const std::size_t threads = is_cpu ? cpu_threads(layout_, job_) : 1;
      workers.push_back({
          .share = worker.share,
          .seconds_per_item = worker.cost.per_item * static_cast<double>(threads),
          .grain = is_cpu ? layout_.grain : 1,
          .threads = threads,
          .shortest_chunk_seconds = is_cpu ? kShortestCpuChunkSeconds : kShortestDeviceChunkSeconds,
          .measured = worker.cost_is_measured,
          .filling_items = worker.filling_items,
      });
      if (!is_cpu && division_.workers.size() == 1) {
        workers.back().measured = true;
        workers.back().longest_chunk_seconds = kLoneChunkSeconds;
      }
    }
    return workers;
  }

  std::thread start_runner(std::size_t worker) {
    return start_thread([this, worker, scope = ProfileScope::current()] {
      const AdoptedProfileScope inside(scope);
      job_.guard([&] { serve(worker); });
      const std::scoped_lock lock(mutex_);
      ++runners_finished_;
      runner_finished_.notify_one();
    });
  }

  void wait_for_runners(std::size_t runners) {
    while (true) {
      job_.checkpoint();
      std::unique_lock lock(mutex_);
      if (runner_finished_.wait_for(lock, kWaitBetweenCheckpoints,
                                    [&] { return runners_finished_ == runners; })) {
        return;
      }
    }
  }

  void serve(std::size_t worker) {
    const Assignment& assignment = division_.workers[worker];
    if (assignment.share <= 0 && !(assignment.joins_late && wait_for_token(assignment))) return;
    if (assignment.slot == nullptr) return serve_cpu(worker);
    if (serve_device(worker)) admission_.release(assignment, {});
  }

  bool wait_for_token(const Assignment& device) {
    const bool is_warm = device.slot->trusted_program(task_.kernel()) != nullptr;
    while (division_.cpu.cost.alone(queue_.items_left()) >
           (is_warm ? kSecondsLeftToJoinWarm : kSecondsLeftToJoinCold)) {
      if (admission_.take_token(device)) return true;
      std::this_thread::sleep_for(kWaitBetweenCheckpoints);
      job_.checkpoint();
    }
    return false;
  }

  void abandon(std::size_t worker, Range in_hand) {
    queue_.abandon(worker, in_hand);
    has_leftovers_ = true;
  }

  /// Runs the worker's chunks until none is left. `in_hand` is the one being run.
  template <class Body>
  void drain(std::size_t worker, Range& in_hand, const Body& body) {
    while (true) {
      job_.checkpoint();
      const Assignment& assignment = division_.workers[worker];
      if (assignment.slot != nullptr && !admission_.keep_token(assignment)) {
        return abandon(worker, {});
      }
      const double start = steady_seconds();
      const std::optional<Range> chunk = queue_.take(worker, start);
      if (!chunk) return;
      in_hand = *chunk;
      body(*chunk);
      in_hand = {};
      queue_.finish(worker, *chunk, steady_seconds() - start, assignment.filling_items);
      std::atomic_ref(division_.workers[worker].items_done) += chunk->size();
    }
  }

  void serve_cpu(std::size_t worker) {
    const double start = steady_seconds();
    job_.on_threads(cpu_threads(layout_, job_), [&] {
      Range in_hand;
      drain(worker, in_hand, [&](Range chunk) {
        const ProfileScope scope(job_.profiler(), "simd");
        task_.run_on_cpu(chunk, job_);
        job_.advance(chunk.size());
      });
    });
    division_.workers[worker].working_seconds = steady_seconds() - start;
  }

  /// False if it failed, and so may have left commands behind.
  bool serve_device(std::size_t worker) {
    Assignment& assignment = division_.workers[worker];
    DeviceSlot& slot = *assignment.slot;
    const double start = steady_seconds();
    Range in_hand;
    try {
      const std::shared_ptr<const Program> program = slot.prepare(task_, job_, assignment.startup);
      const double ready = steady_seconds();
      assignment.startup_seconds = ready - start;
      DeviceRunner runner(slot, *program, task_, layout_, job_);
      if (division_.workers.size() > 1) assignment.fixed_seconds = runner.bring_shared_inputs();
      drain(worker, in_hand, [&](Range chunk) {
        runner.queue(chunk);
        runner.finish();
        if (layout_.output_stays) slot.timeline().wait(slot.timeline().flush(), job_);
        assignment.filling_items = runner.filling_items();
      });
      assignment.working_seconds = steady_seconds() - ready - assignment.fixed_seconds;
      return true;
    } catch (const Error& error) {
      slot.answer_for(error, task_, job_);
      abandon(worker, in_hand);
      return false;
    }
  }

  void redo_leftovers() {
    job_.on_threads(cpu_threads(layout_, job_), [&] {
      while (const std::optional<Range> chunk = queue_.take_leftover(layout_.grain)) {
        job_.checkpoint();
        const ProfileScope scope(job_.profiler(), "redo");
        task_.run_on_cpu(*chunk, job_);
        job_.advance(chunk->size());
        items_redone_ += chunk->size();
      }
    });
  }

  Task& task_;
  const TaskLayout& layout_;
  Job& job_;
  Division& division_;
  Admission admission_;  // Before the queue, as it changes the division.
  ChunkQueue queue_;
  std::mutex mutex_;
  std::condition_variable runner_finished_;
  std::size_t runners_finished_ = 0;
  std::atomic<bool> has_leftovers_{false};
  std::atomic<std::size_t> items_redone_{0};
};

}  // namespace

void run_divided(Task& task, const TaskLayout& layout, Division division, Job& job) {
  Execution execution(task, layout, job, division);
  execution.run();

  const auto work = [&](std::size_t items) {
    return static_cast<double>(items) * layout.seconds_per_item;
  };
  for (const Assignment& worker : division.workers) {
    if (worker.share <= 0 && worker.items_done == 0) continue;
    job.credit(id_of(worker.slot), work(worker.items_done));
  }
  if (execution.items_redone() > 0) {
    job.credit(id_of(nullptr), work(execution.items_redone()));
  } else {
    Engine::of(job).placement().learn(layout, division, job);
  }
  job.report_progress();
}

}  // namespace inspan
