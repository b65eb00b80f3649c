#include "service/workers/worker.h"

#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <thread>

#include "core/fail.h"
#include "core/text.h"
#include "io/npy.h"
#include "service/workers/sandbox.h"
#include "service/workers/usage.h"
#include "service/workers/worker_main.h"

namespace inspan {
namespace {

using Cause = WorkerLost::Cause;

constexpr double kSecondsBetweenChecks = 0.05;
constexpr double kSecondsToStop = 2;
constexpr std::size_t kLargestFamily = 32;  // More than a compiler needs.
/// A device that fails every time would otherwise cost a new process for each call.
constexpr double kSecondsBeforeReplacing = 5;

Process::Command command_for(const ServiceSettings& settings, bool is_sandboxed, int error_output) {
  std::vector<std::string> arguments = worker_arguments(settings, is_sandboxed);
  if (is_sandboxed) {
    Process::Command command = sandboxed(arguments);
    command.error_output = error_output;
    return command;
  }
  arguments.insert(arguments.begin(), "inspan");
  return {"/proc/self/exe", arguments};  // The same program, even after an upgrade of its file.
}

}  // namespace

const char* WorkerLost::cause_name() const {
  return std::array{"killed", "crashed", "hung", "memory", "time", "stopped", "evicted"}.at(
      static_cast<std::size_t>(cause));
}

Worker::Worker(const ServiceSettings& settings, SharedBlocks& blocks,
               std::optional<std::string> client, int error_output)
    : settings_(settings),
      blocks_(blocks),
      client_(std::move(client)),
      process_(command_for(settings, client_.has_value(), error_output)) {
  channel_ = std::make_unique<Channel>(
      process_.socket(), Channel::Setup{.blocks = client_ ? nullptr : &blocks,
                                        .max_bytes = settings.result_bytes() + kMebibyte,
                                        .while_waiting = [this] { check(); }});
}

Worker::~Worker() {
  constexpr double kSecondsToLeave = 1;
  channel_.reset();
  process_.end(is_idle_ && !client_ ? kSecondsToLeave : 0);
  std::error_code ignored;
  std::filesystem::remove_all(scratch_folder(settings_.state, process_.id()), ignored);
}

bool Worker::is_fit() {
  const bool is_due = client_ || steady_seconds() - born_ > kSecondsBeforeReplacing;
  return is_idle_ && !is_evicted_ && !(is_spoilt_ && is_due) && process_.is_alive();
}

std::vector<pid_t> Worker::processes() const {
  return client_ ? family_of(process_.id(), kLargestFamily) : std::vector{process_.id()};
}

std::size_t Worker::bytes() const {
  std::size_t sum = 0;
  for (const pid_t process : processes()) {
    const ResidentBytes resident(process);
    sum += client_ ? resident.all : resident.own();  // The server counts its own shared blocks.
  }
  return sum;
}

double Worker::take_cpu_seconds() {
  double sum = 0;
  for (const pid_t process : processes()) sum += cpu_seconds_of(process);
  return sum - std::exchange(cpu_seconds_, sum);
}

std::size_t Worker::ready_threads() const {
  std::size_t sum = 0;
  for (const pid_t process : processes()) sum += ready_threads_of(process);
  return sum;
}

void Worker::pause(bool pauses) {
  if (is_paused_.exchange(pauses) == pauses) return;
  const int signal = pauses ? SIGSTOP : SIGCONT;
  process_.signal(signal);
  for (const pid_t process : processes()) {
    if (process != process_.id()) kill(process, signal);
  }
}

void Worker::evict() {
  is_evicted_ = true;
  process_.signal(SIGKILL);
}

bool Worker::is_within_memory() const {
  return processes().size() <= kLargestFamily &&
         bytes() <= (client_ ? settings_.kernel_memory_bytes : settings_.memory_bytes);
}

void Worker::check_files(double now) {
  constexpr double kPausesForEachWalk = 20;  // A folder may have many files.
  if (client_ || now < files_due_) return;   // A sandbox has folders of its own, in memory.
  const std::size_t bytes =
      bytes_written_by(process_.id(), scratch_folder(settings_.state, process_.id()));
  files_due_ = now + kPausesForEachWalk * (steady_seconds() - now);
  if (bytes > settings_.result_bytes()) {
    fail(ErrorCode::too_large, "the result's files passed the server's limit of {} MiB",
         settings_.result_bytes() / kMebibyte);
  }
  if (watch_->on_files) watch_->on_files(bytes);
}

void Worker::check() {
  const double now = steady_seconds();
  if (now - last_checked_ < kSecondsBetweenChecks) return;
  if (is_evicted_) throw WorkerLost(Cause::evicted, "was ended for its memory");
  const double passed = now - std::exchange(last_checked_, now);
  // While the server itself was stopped, it could not have heard anything.
  if (passed > 1 || is_paused_) last_heard_ = now;
  if (is_paused_) {
    began_ += passed;
    paused_in_driver_ += passed;
  }
  if (!told_to_stop_ && watch_->should_stop()) told_to_stop_ = now;
  if (told_to_stop_) {
    if (client_ || now - *told_to_stop_ > kSecondsToStop)
      throw WorkerLost(Cause::stopped, "was stopped");
    process_.signal(SIGUSR1);
  }
  if (!is_within_memory()) {
    throw WorkerLost(Cause::memory, fmt::format("needed more than the server's limit of {} MiB",
                                                (client_ ? settings_.kernel_memory_bytes
                                                         : settings_.memory_bytes) /
                                                    kMebibyte));
  }
  if (client_ && now - began_ > settings_.kernel_seconds) {
    throw WorkerLost(Cause::time, fmt::format("ran for more than the server's limit of {:g} s",
                                              settings_.kernel_seconds));
  }
  if (!client_ &&
      std::max(now - last_heard_, driver_seconds_ - paused_in_driver_) > settings_.hang_seconds) {
    throw WorkerLost(Cause::hung, fmt::format("hung for {:g} s", settings_.hang_seconds));
  }
  check_files(now);
}

void Worker::explain_end() {
  constexpr int kShellsOffset = 128;  // bubblewrap reports a signal as a shell does.
  const int status = process_.end(1);
  const int code = WIFEXITED(status) ? WEXITSTATUS(status) : 0;
  const int signal = WIFSIGNALED(status) ? WTERMSIG(status) : std::max(code - kShellsOffset, 0);
  if (told_to_stop_) throw WorkerLost(Cause::stopped, "was stopped");
  if (is_evicted_) throw WorkerLost(Cause::evicted, "was ended for its memory");
  if (signal == SIGKILL || signal == SIGTERM) throw WorkerLost(Cause::killed, "was killed");
  // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc's is constant, or else the thread's own.
  const char* words = signal > 0 && signal < SIGRTMIN ? strsignal(signal) : nullptr;
  throw WorkerLost(Cause::crashed, words != nullptr ? fmt::format("crashed ({})", lower_case(words))
                                                    : fmt::format("crashed (status {})", code));
}

WorkerResponse Worker::run(const WorkerRequest& work, const Watch& watch) {
  watch_ = &watch;
  began_ = last_heard_ = last_checked_ = steady_seconds();
  driver_seconds_ = paused_in_driver_ = 0;
  told_to_stop_.reset();
  is_idle_ = false;
  try {
    return converse(work);
  } catch (const ChannelBroken&) {
    explain_end();
  }
}

Bytes Worker::room_for_result(std::size_t bytes) {
  if (watch_->on_result) watch_->on_result(bytes);
  // The budget will have taken something back by then, if there is anything to take.
  constexpr double kLongestWait = 1;
  for (const double end = steady_seconds() + kLongestWait;
       watch_->lacks_memory() && steady_seconds() < end; check()) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
    last_heard_ = steady_seconds();
  }
  return blocks_.acquire(bytes);
}

WorkerResponse Worker::converse(const WorkerRequest& work) {
  Channel& channel = *channel_;
  channel.send(work.to_message());
  while (true) {
    const Pieces message = channel.receive();
    last_heard_ = steady_seconds();
    const std::string_view kind = message[0].view;
    const double number = parse_number<double>(message.back().view.substr(0, 64)).value_or(0);
    if (kind == "pulse") {
      if (number <= std::exchange(driver_seconds_, number)) paused_in_driver_ = 0;
    } else if (kind == "progress" && message.size() == 3) {
      if (watch_->on_progress)
        watch_->on_progress(message[1].view.substr(0, 64), number >= 0 ? std::min(number, 1.0) : 0);
    } else if (kind == "record" && work.kernel == nullptr) {
      // It becomes a line of the job's events.
      if (message.size() != 3 || (message[1].view != "frames" && message[1].view != "tracks") ||
          message[2].view.find('\n') != std::string_view::npos)
        throw ChannelBroken("a message is malformed");
      if (watch_->on_record) watch_->on_record(message.at(1).view, message.at(2).view);
    } else if (kind == "room" && !client_) {
      channel.send({rooms_.emplace_back(room_for_result(static_cast<std::size_t>(number)))});
    } else {
      return read_end(message);
    }
    check();
  }
}

WorkerResponse Worker::read_end(const Pieces& message) {
  if (message.size() < 4 || message.size() % 2 != 0) throw ChannelBroken("a message is malformed");
  is_idle_ = true;
  std::vector<Bytes> rooms = std::exchange(rooms_, {});
  is_spoilt_ = !message[1].view.empty();
  if (message[0].view != "done") {
    is_spoilt_ = is_spoilt_ || client_;  // Whatever a kernel damaged goes with its process.
    return {.error = Error(error_code_named(message[2].view),
                           std::string(message[3].view.substr(0, 16384)))};
  }
  std::ranges::reverse(rooms);
  const auto contents = [&](const Bytes& sent) {
    if (!sent.view.empty() || rooms.empty()) return sent;
    Bytes room = std::move(rooms.back());
    rooms.pop_back();
    return room;
  };
  // The type goes into a header, and must not make a browser run the body.
  const std::string_view type = message[2].view;
  const std::string form_type = std::string(kFormType) + "; boundary=";
  const bool is_form =
      type.starts_with(form_type) && type.size() < 100 &&
      type.find_first_not_of("0123456789abcdef", form_type.size()) == std::string_view::npos;
  WorkerResponse response{
      .content = {is_form || type == kNpyType ? std::string(type) : Content().type,
                  {contents(message[3])}}};
  for (std::size_t at = 4; at < message.size(); at += 2) {
    const Bytes kept = contents(message[at + 1]);
    response.kept.push_back(kept.view.starts_with(kNpyMagic)
                                ? FormPart::of_npy(message[at].text(), kept)
                                : FormPart{message[at].text(), kept, ""});
  }
  return response;
}

}  // namespace inspan
