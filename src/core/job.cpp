#include "core/job.h"

#include <algorithm>
#include <cstring>
#include <future>
#include <utility>

#include "core/fail.h"
#include "core/files/mapped_file.h"
#include "core/system/cpu.h"
#include "core/system/per_process.h"
#include "core/system/thread_pool.h"

namespace inspan {
namespace {

constexpr double kSecondsBetweenReports = 0.05;
constexpr std::size_t kMaxWarnings = 100;

thread_local Job* current_job = nullptr;

}  // namespace

Job::Job(RunOptions options, Overrides overrides)
    : options_(std::move(options)),
      overrides_(overrides),
      threads_(resolve_threads(options_.threads)),
      profiler_(options_.profile ? std::make_shared<Profiler>(start_) : nullptr) {}

Job::Job(PartOf part)
    : whole_(&part.whole),
      options_{.devices = whole_->options_.devices,
               .split = whole_->options_.split,
               .policy = whole_->options_.policy,
               .priority = whole_->options_.priority},
      overrides_(whole_->overrides_),
      threads_(part.threads),
      ranks_below_(whole_->ranks_below_ + part.ranks_below),
      operation_(whole_->operation_) {}

Job::Current::Current(Job& job) : before_(std::exchange(current_job, &job)) {}

Job::Current::~Current() {
  current_job = before_;
}

Job* Job::current() {
  return current_job;
}

void Job::checkpoint() {
  if (whole_ != nullptr) whole_->checkpoint();
  if (MappedFile::has_any_faulted()) require_whole_files();
  if (failed_) std::rethrow_exception(failure_);
  if (options_.stop.stop_requested()) fail(ErrorCode::cancelled, "cancelled");
  if (options_.on_progress && std::this_thread::get_id() == owner_ &&
      steady_seconds() - last_report_ >= kSecondsBetweenReports) {
    report_progress();
  }
}

void Job::begin_stage(std::string_view name, std::size_t steps) {
  stage_ = name;
  steps_ = steps;
  steps_done_ = 0;
  frames_done_ = 0;
}

void Job::advance_frame(double fraction) {
  steps_ = std::size_t{1} << 30U;
  steps_done_ = static_cast<std::size_t>(std::clamp(fraction, 0.0, 1.0) * 0x1p30);
  ++frames_done_;
}

void Job::report_progress() {
  if (!options_.on_progress) return;
  const double fraction =
      steps_ == 0 ? 0 : static_cast<double>(steps_done_) / static_cast<double>(steps_);
  // Guarded, so that the callback's exception is never taken for a device's or a file's fault.
  guard([&] { options_.on_progress({stage_, std::min(fraction, 1.0), frames_done_}); });
  last_report_ = steady_seconds();
  if (failed_) std::rethrow_exception(failure_);
}

void Job::guard(const std::function<void()>& body) noexcept {
  const Current current(*this);
  try {
    body();
  } catch (...) {
    const std::scoped_lock lock(mutex_);
    if (!failed_) failure_ = std::current_exception();
    failed_ = true;
  }
}

void Job::on_threads(std::size_t threads, const std::function<void()>& body) {
  const ProfileScope* scope = ProfileScope::current();
  const auto count = static_cast<int>(std::min(threads, static_cast<std::size_t>(threads_)));
  per_process<ThreadPool>().run(count, [&] {
    const AdoptedProfileScope inside(scope);
    guard(body);
  });
  checkpoint();
}

void Job::parallel_for(std::size_t count, std::size_t grain,
                       const std::function<void(Range)>& body) {
  std::atomic<std::size_t> next{0};
  on_threads(ceil_div(count, grain), [&] {
    for (std::size_t begin = next.fetch_add(grain); begin < count; begin = next.fetch_add(grain)) {
      checkpoint();
      body({begin, std::min(begin + grain, count)});
    }
  });
}

void Job::copy(std::span<const std::byte> from, std::byte* to) {
  constexpr std::size_t kShortestPiece = kMebibyte / 2;
  const auto copy_piece = [&](Range range) {
    if (!range.empty()) std::memcpy(to + range.begin, &from[range.begin], range.size());
  };
  if (from.size() <= kShortestPiece) return copy_piece({0, from.size()});
  // Large pieces are written past the cache.
  const std::size_t share = ceil_div(from.size(), static_cast<std::size_t>(threads_));
  parallel_for(from.size(), std::clamp(share, kShortestPiece, 64 * kMebibyte), copy_piece);
}

void Job::run_detachable(std::function<void()> body) {
  std::packaged_task<void()> task(std::move(body));
  std::future<void> end = task.get_future();
  start_thread([held = std::make_shared<decltype(task)>(std::move(task))] { (*held)(); }).detach();
  while (end.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) checkpoint();
  end.get();
}

MappedFilePtr Job::map(const FileDescriptor& file, const std::filesystem::path& path) {
  auto pages = std::make_shared<const MappedFile>(file, file.readable_size().value_or(0), path);
  watch(pages);
  return pages;
}

void Job::watch(MappedFilePtr file) {
  if (whole_ != nullptr) return whole_->watch(std::move(file));
  const std::scoped_lock lock(mutex_);
  // Those that nobody reads any more get their last check, so a job may pass over any number.
  const auto is_done = [](const MappedFilePtr& known) { return known.use_count() == 1; };
  const auto done = std::ranges::partition(watched_, std::not_fn(is_done));
  std::ranges::for_each(done, &MappedFile::require_whole);
  watched_.erase(done.begin(), done.end());
  watched_.push_back(std::move(file));
}

void Job::require_whole_files() {
  const std::scoped_lock lock(mutex_);
  std::ranges::for_each(watched_, &MappedFile::require_whole);
}

void Job::leave_note(std::string_view kind, std::string note) {
  if (whole_ != nullptr) return whole_->leave_note(kind, std::move(note));
  const std::scoped_lock lock(mutex_);
  notes_.emplace(kind, std::move(note));
}

std::string Job::note(std::string_view kind) const {
  const std::scoped_lock lock(mutex_);
  const auto found = notes_.find(kind);
  return found != notes_.end() ? found->second : "";
}

void Job::warn(std::string warning) {
  if (whole_ != nullptr) return whole_->warn(std::move(warning));
  const std::scoped_lock lock(mutex_);
  if (warnings_.size() > kMaxWarnings || std::ranges::count(warnings_, warning) > 0) return;
  warnings_.push_back(warnings_.size() < kMaxWarnings ? std::move(warning)
                                                      : "further warnings are left out");
}

void Job::credit(const std::string& device, double work) {
  if (whole_ != nullptr) return whole_->credit(device, work);
  const std::scoped_lock lock(mutex_);
  const auto known = std::ranges::find(work_, device, &DeviceShare::id);
  if (known == work_.end()) {
    work_.push_back({device, work});
  } else {
    known->share += work;
  }
}

void Job::note_host_work() {
  if (whole_ != nullptr) return whole_->note_host_work();
  const std::scoped_lock lock(mutex_);
  has_host_work_ = true;
}

Result Job::result() const {
  const std::scoped_lock lock(mutex_);
  Result result;
  result.warnings = warnings_;
  result.run.seconds = seconds();
  double total = 0;
  for (const DeviceShare& device : work_) total += device.share;
  for (const DeviceShare& device : work_) {
    result.run.devices.push_back({device.id, total > 0 ? device.share / total : 0});
  }
  if (total == 0 && has_host_work_) {
    std::erase_if(result.run.devices, [](const DeviceShare& device) { return device.id == "cpu"; });
    result.run.devices.push_back({"cpu", 1});
  }
  if (profiler_) result.run.profile = profiler_->snapshot(result.run.seconds);
  return result;
}

}  // namespace inspan
