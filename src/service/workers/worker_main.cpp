#include "service/workers/worker_main.h"

#include <poll.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "core/fail.h"
#include "core/system/cpu.h"
#include "core/system/per_process.h"
#include "core/system/thread_pool.h"
#include "core/text.h"
#include "device/driver_call.h"
#include "schedule/engine.h"
#include "service/workers/channel.h"
#include "service/workers/process.h"
#include "service/workers/run_request.h"
#include "service/workers/sandbox.h"
#include "service/workers/usage.h"

namespace inspan {
namespace {

constexpr int kMillisecondsBetweenPulses = 200;

std::atomic<bool> is_cancelled{false};

class WorkerLoop {
 public:
  explicit WorkerLoop(const std::vector<std::string>& arguments)
      : is_sandboxed_(arguments.at(1) == "sandboxed"),
        spare_bytes_(parse_number<std::size_t>(arguments.at(6)).value_or(0)) {
    context_.result_bytes = parse_number<std::size_t>(arguments.at(3)).value_or(0);
    context_.policy = arguments.at(4);
    context_.scratch = scratch_folder(arguments.at(5), getpid());
    context_.on_progress = [this](const Progress& progress) {
      if (is_cancelled) fail(ErrorCode::cancelled, "cancelled");
      if (reports_)
        send({"progress", std::string(progress.stage), fmt::format("{}", progress.fraction)});
    };
    context_.on_record = [this](const std::string& output, std::string json) {
      send({"record", output, std::move(json)});
    };
    if (is_sandboxed_) limit_sandboxed_process();
    memory_bytes_ = parse_number<std::size_t>(arguments.at(2)).value_or(0);
  }

  void serve() {
    start_thread([this] { pulse(); }).detach();
    while (true) {
      Pieces message = channel_.receive();
      is_cancelled = false;
      is_busy_ = true;
      const double start = steady_seconds();
      Pieces last = answer(std::move(message));
      is_busy_ = false;
      send(std::exchange(last, {}));
      // What a brief request has touched is not worth the look.
      if (steady_seconds() - start > 0.01 && ResidentBytes(getpid()).own() > spare_bytes_)
        free_spare_memory(spare_bytes_ / 2);
    }
  }

 private:
  void send(const Pieces& message) {
    const std::scoped_lock lock(sending_);
    channel_.send(message);
  }

  /// It also ends the process with the server, whatever the other threads are doing.
  void pulse() {
    pollfd server{Process::kSocket, POLLRDHUP, 0};
    try {
      while (poll(&server, 1, kMillisecondsBetweenPulses) <= 0) {
        if (is_busy_) send({"pulse", fmt::format("{}", DriverCall::longest_seconds())});
      }
    } catch (const ChannelBroken&) {
      _exit(0);
    }
    // An idle worker ends by itself, unless it finds one last request in the socket.
    while (!is_busy_) poll(nullptr, 0, kMillisecondsBetweenPulses);
    _exit(0);
  }

  Bytes hand_over(const Pieces& pieces) {
    const std::size_t size = size_of(pieces);
    if (is_sandboxed_ || size < SharedBlocks::kSmallest) return joined(pieces);
    send({"room", std::to_string(size)});
    const Bytes room = channel_.receive().at(0);
    char* to = SharedBlocks::writable(room);
    for (const Bytes& piece : pieces) to += piece.view.copy(to, piece.view.size());
    return {};
  }

  Pieces answer(Pieces message) {
    const auto spoilt = [] { return per_process<Engine>().has_failed_device() ? "1" : ""; };
    try {
      const WorkerRequest work = WorkerRequest::from_message(std::exchange(message, {}));
      reports_ = work.reports;
      limit_memory(work.kind == WorkerRequest::Kind::list_devices ? SIZE_MAX : memory_bytes_);
      const WorkerResponse response = run_request(work, context_);
      std::size_t size = size_of(response.content.pieces);
      for (const FormPart& kept : response.kept) size += size_of(kept.pieces());
      context_.require_room_for(size);
      Pieces done = {"done", spoilt(), response.content.type, hand_over(response.content.pieces)};
      for (const FormPart& kept : response.kept)
        done.insert(done.end(), {kept.name, hand_over(kept.pieces())});
      return done;
    } catch (const ChannelBroken&) {
      throw;
    } catch (...) {
      const Error error = current_error();
      return {"error", spoilt(), name_of(error.code()), error.what()};
    }
  }

  bool is_sandboxed_;
  std::size_t spare_bytes_;
  std::size_t memory_bytes_ = 0;
  RequestContext context_;
  Channel channel_{Process::kSocket, {.takes_blocks = true}};
  std::mutex sending_;
  std::atomic<bool> is_busy_{false};
  bool reports_ = false;
};

}  // namespace

std::filesystem::path scratch_folder(const std::filesystem::path& state, int process) {
  return state / "scratch" / std::to_string(process);
}

std::vector<std::string> worker_arguments(const ServiceSettings& settings, bool is_sandboxed) {
  return {kWorkerCommand,
          is_sandboxed ? "sandboxed" : "trusted",
          std::to_string(is_sandboxed ? settings.kernel_memory_bytes : settings.memory_bytes),
          std::to_string(settings.result_bytes()),
          is_sandboxed ? "" : settings.policy,
          is_sandboxed ? "/tmp" : settings.state.native(),
          std::to_string(spare_bytes_of_worker(settings))};
}

int run_worker(const std::vector<std::string>& arguments) {
  Process::close_inherited();
  prctl(PR_SET_NAME, "inspan-worker");  // Else ps would show "exe".
  // One that is paused could not see the server go. A sandbox is killed with it.
  if (arguments.at(1) != "sandboxed") prctl(PR_SET_PDEATHSIG, SIGCONT);
  std::signal(SIGUSR1, [](int /*signal*/) { is_cancelled = true; });
  // Never destroyed, as its other thread may outlive this one.
  static auto& loop = *new WorkerLoop(arguments);
  try {
    loop.serve();
  } catch (const ChannelBroken&) {
    return 0;  // The server has gone, or needs it no more.
  }
  return 0;
}

}  // namespace inspan
