#pragma once

#include <atomic>
#include <cstddef>
#include <exception>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "core/numbers.h"
#include "core/profiler.h"
#include "core/system/simd.h"
#include "inspan/array.h"
#include "inspan/run.h"

namespace inspan {

class Engine;
class FileDescriptor;
class MappedFile;

/// One call of an operation: its settings, and what it has to report. Any thread may use it; only
/// the thread that made it calls the progress callback.
class Job {
 public:
  /// What tests and the self-test may choose beyond a user's options.
  struct Overrides {
    SimdTarget simd = default_simd_target();
    Engine* engine = nullptr;  ///< Null: the process's own.
  };

  explicit Job(RunOptions options = {}) : Job(std::move(options), Overrides()) {}
  Job(RunOptions options, Overrides overrides);

  /// A part of `whole` with stages of its own. It ends when `whole` does, and
  /// reports its warnings, work and profile there.
  struct PartOf {
    Job& whole;
    int threads = 1;
    int ranks_below = 0;  ///< Under the policy "priority", how far below the whole it ranks.
  };
  explicit Job(PartOf part);

  /// While it lives, the job is its thread's current one. So is a job inside its own `guard`.
  class Current {
   public:
    explicit Current(Job& job);
    Current(const Current&) = delete;
    Current& operator=(const Current&) = delete;
    ~Current();

   private:
    Job* before_;
  };
  /// For work that no call hands a job to, such as reading an Array. May be null.
  static Job* current();

  [[nodiscard]] const RunOptions& options() const { return options_; }
  /// Names the work for others who share its devices. It must outlive the job.
  void set_operation(std::string_view name) { operation_ = name; }
  [[nodiscard]] std::string_view operation() const { return operation_; }
  /// Since it began.
  [[nodiscard]] double seconds() const { return steady_seconds() - start_; }
  [[nodiscard]] int threads() const { return threads_; }
  [[nodiscard]] int ranks_below() const { return ranks_below_; }
  [[nodiscard]] SimdTarget simd() const { return overrides_.simd; }
  [[nodiscard]] Engine* engine() const { return overrides_.engine; }
  /// Null unless the run is profiled.
  [[nodiscard]] Profiler* profiler() const {
    return whole_ != nullptr ? whole_->profiler() : profiler_.get();
  }

  /// Throws if the job was cancelled or has failed, and reports progress when that is due.
  /// Long loops call it at least every few tens of milliseconds.
  void checkpoint();
  /// Starts counting progress anew. `name` must outlive the job. For the owning thread.
  void begin_stage(std::string_view name, std::size_t steps);
  void advance(std::size_t steps) { steps_done_ += steps; }
  /// For a stage that reads a video. For the owning thread.
  void advance_frame(double fraction);
  /// Reports progress now. For the owning thread.
  void report_progress();

  /// Runs `body`. What it throws fails the job, and comes out of every later checkpoint.
  void guard(const std::function<void()>& body) noexcept;
  /// Runs `body` on up to `threads` threads, as ThreadPool::run does, then a checkpoint.
  void on_threads(std::size_t threads, const std::function<void()>& body);
  /// Covers [0, count) with pieces of `grain`, on the job's threads.
  void parallel_for(std::size_t count, std::size_t grain, const std::function<void(Range)>& body);

  /// On the job's threads, if it is long enough to gain from them.
  void copy(std::span<const std::byte> from, std::byte* to);
  /// For a library's long call, which has no checkpoints. It runs on a thread of its own, and is
  /// left to end alone if the job ends first. So it must own all that it touches.
  void run_detachable(std::function<void()> body);

  /// Maps a regular file, and watches it. Errors give the cause but not the name.
  std::shared_ptr<const MappedFile> map(const FileDescriptor& file,
                                        const std::filesystem::path& path);
  /// Checkpoints then throw if a read has found the file cut short.
  void watch(std::shared_ptr<const MappedFile> file);
  /// Throws if one of those has been cut short. For the end of their reading.
  void require_whole_files();

  /// What the reader of a kind of data leaves for its writer, such as a colour profile. The first
  /// stays.
  void leave_note(std::string_view kind, std::string note);
  [[nodiscard]] std::string note(std::string_view kind) const;

  /// Tells of the main result before it is computed. The caller's check may refuse it by throwing.
  void announce(DType dtype, const Shape& shape) const {
    if (check_result) check_result(dtype, shape);
  }
  std::function<void(DType dtype, const Shape& shape)> check_result;

  void warn(std::string warning);
  /// Notes that a device did this much of the work, in any unit that the whole job shares.
  void credit(const std::string& device, double work);
  /// For a step that no device can take. It counts only if the job has no other work.
  void note_host_work();
  [[nodiscard]] Result result() const;

 private:
  Job* whole_ = nullptr;
  RunOptions options_;
  Overrides overrides_;
  int threads_;
  int ranks_below_ = 0;
  std::string_view operation_ = "eval";
  double start_ = steady_seconds();
  std::thread::id owner_ = std::this_thread::get_id();
  std::shared_ptr<Profiler> profiler_;

  std::string_view stage_;
  std::size_t steps_ = 0;
  std::atomic<std::size_t> steps_done_{0};
  std::size_t frames_done_ = 0;
  double last_report_ = start_;

  mutable std::mutex mutex_;
  std::atomic<bool> failed_{false};
  std::exception_ptr failure_;  // Set once, before failed_.
  std::vector<std::string> warnings_;
  std::vector<DeviceShare> work_;
  bool has_host_work_ = false;
  std::map<std::string, std::string, std::less<>> notes_;
  std::vector<std::shared_ptr<const MappedFile>> watched_;
};

}  // namespace inspan
