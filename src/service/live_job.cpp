#include "service/live_job.h"

#include <fcntl.h>
#include <unistd.h>

#include "core/fail.h"
#include "core/numbers.h"
#include "core/text.h"
#include "io/json.h"
#include "service/log.h"

namespace inspan {

std::string place_json(const JobRecord& job) {
  return job.place == 0 ? ""
                        : fmt::format(R"(,"place":{},"waits_for":"{}")", job.place, job.waits_for);
}

JobRecord LiveJob::record() const {
  const std::scoped_lock lock(mutex_);
  return record_;
}

void LiveJob::change(const std::function<void(JobRecord&)>& how) {
  const std::scoped_lock lock(mutex_);
  how(record_);
}

bool LiveJob::is_abandoned() const {
  constexpr double kSecondsToReturn = 10;  // A client whose connection broke tries again at once.
  return attached_ == 0 && steady_seconds() - last_attached_ > kSecondsToReturn;
}

void LiveJob::begin_attempt() {
  records_of_attempt_ = 0;
  change([](JobRecord& job) {
    if (job.finished > 0) return;
    job.state = "running";
    job.place = 0;
    if (job.started == 0) job.started = unix_seconds();
  });
}

void LiveJob::add_record(std::string_view output, std::string_view json) {
  if (++records_of_attempt_ <= records_written_) return;
  const std::string line = fmt::format("{{\"event\":\"{}\",\"record\":{}}}\n", output, json);
  claim_disk(line.size());
  const FileDescriptor& file =
      appended_ ? *appended_ : appended_.emplace(events_, O_WRONLY | O_CREAT | O_TRUNC);
  errno = ENOSPC;  // A short write sets none.
  if (write(file.number(), line.data(), line.size()) != std::ssize(line)) {
    const std::string cause = errno_text();
    [[maybe_unused]] const int failed =
        ftruncate(file.number(), static_cast<off_t>(event_bytes_.load()));
    fail(ErrorCode::io_failure, "the server could not store the job: {}", cause);
  }
  ++records_written_;
  event_bytes_ += line.size();
}

class LiveJob::Follower {
 public:
  Follower(std::shared_ptr<LiveJob> job, std::size_t after, bool is_attached)
      : job_(std::move(job)), to_skip_(after), is_attached_(is_attached) {
    if (is_attached) ++job_->attached_;
  }
  Follower(const Follower&) = delete;
  Follower& operator=(const Follower&) = delete;
  ~Follower() {
    if (!is_attached_) return;
    job_->last_attached_ = steady_seconds();
    --job_->attached_;
  }

  std::optional<std::string> next() {
    // A line now and then keeps proxies from closing the connection.
    constexpr double kLongestSilence = 5;
    if (has_ended_) return std::nullopt;
    const JobRecord job = job_->record();  // First, so that no record comes after the end.
    std::string text;
    if (read_records(job.finished > 0 ? SIZE_MAX : job_->event_bytes(), text)) return text;
    has_ended_ = job.finished > 0;
    text = fmt::format("{{\"event\":\"{}\",\"state\":\"{}\",\"stage\":{},\"progress\":{}{}}}\n",
                       has_ended_ ? "end" : "progress", job.state, json_string(job.stage),
                       job.progress, place_json(job));
    if (text == last_line_ && steady_seconds() - last_sent_ < kLongestSilence) return "";
    last_sent_ = steady_seconds();
    return last_line_ = text;
  }

 private:
  /// False if there was nothing left to read.
  bool read_records(std::size_t end, std::string& text) {
    constexpr std::size_t kStep = 64 << 10;  // A follower that does not read holds this much.
    if (offset_ >= end) return false;
    const FileDescriptor& file = file_ ? *file_ : file_.emplace(job_->events_, O_RDONLY);
    text.resize(std::min(end - offset_, kStep));
    const ssize_t count =
        pread(file.number(), text.data(), text.size(), static_cast<off_t>(offset_));
    if (count <= 0) return false;
    text.resize(static_cast<std::size_t>(count));
    offset_ += text.size();
    std::size_t first = 0;
    for (; to_skip_ > 0 && first < text.size(); ++first) to_skip_ -= text[first] == '\n' ? 1U : 0U;
    text.erase(0, first);
    return true;
  }

  std::shared_ptr<LiveJob> job_;
  std::size_t to_skip_;
  bool is_attached_;
  std::optional<FileDescriptor> file_;
  std::size_t offset_ = 0;
  std::string last_line_;
  double last_sent_ = 0;
  bool has_ended_ = false;
};

std::function<std::optional<std::string>()> LiveJob::follow(std::shared_ptr<LiveJob> job,
                                                            std::size_t after, bool is_attached) {
  return [follower = std::make_shared<Follower>(std::move(job), after, is_attached)] {
    return follower->next();
  };
}

}  // namespace inspan
