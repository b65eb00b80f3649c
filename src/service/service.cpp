#include "service/service.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/resource.h>

#include <csignal>

#include "core/fail.h"
#include "core/system/thread_pool.h"
#include "schedule/tokens/policy.h"
#include "service/io_pool.h"
#include "service/routes/router.h"

namespace inspan {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kChoreThreads = 8;
constexpr std::chrono::milliseconds kBetweenSweeps(100);
constexpr std::size_t kSweepsBetweenTidying = 10;

/// The lock lasts as long as the descriptor.
void take_over(const FileDescriptor& folder, const fs::path& state) {
  if (flock(folder.number(), LOCK_EX | LOCK_NB) != 0) {
    fail(ErrorCode::io_failure, "another server is using {}; give this one its own --state",
         quote(state.native()));
  }
  std::error_code ignored;
  fs::remove_all(state / "scratch", ignored);
  for (const char* clients_data : {"jobs", "scratch", "cache"}) {
    fs::create_directory(state / clients_data, ignored);
    fs::permissions(state / clients_data, fs::perms::owner_all, ignored);
  }
}

void prepare_process(const fs::path& state) {
  setenv("INSPAN_CACHE_DIR", (state / "cache").c_str(), 1);
  // A reader that has gone, or a file at its limit, is an error to one request.
  for (const int signal : {SIGPIPE, SIGXFSZ}) std::signal(signal, SIG_IGN);
  rlimit files{};
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = std::min<rlim_t>(files.rlim_max, 1 << 20);
  setrlimit(RLIMIT_NOFILE, &files);
}

/// Does what is due, until it is destroyed. The queue has a thread of its own, as the rest waits
/// for the disk.
class Housekeeping {
 public:
  explicit Housekeeping(Service& service) {
    every(1, [&] { service.dispatcher.sweep(); }, service.log);
    every(
        kSweepsBetweenTidying,
        [&] {
          service.arrays.sweep();
          service.workers.sweep();
          service.access.reload();
          service.jobs.sweep();
        },
        service.log);
  }
  Housekeeping(const Housekeeping&) = delete;
  Housekeeping& operator=(const Housekeeping&) = delete;
  ~Housekeeping() {
    is_ending_ = true;
    for (std::thread& thread : threads_) thread.join();
  }

 private:
  void every(std::size_t sweeps, const std::function<void()>& work, Log& log) {
    threads_.push_back(start_thread([this, sweeps, work, &log] {
      for (std::size_t count = 1; !is_ending_; ++count) {
        std::this_thread::sleep_for(kBetweenSweeps);
        try {
          if (count % sweeps == 0) work();
        } catch (...) {
          log.write("error", "housekeeping_failed", {{"cause", current_error().what()}});
        }
      }
    }));
  }

  std::atomic<bool> is_ending_{false};
  std::vector<std::thread> threads_;
};

/// Tickets refer to parts that would be destroyed before the dispatcher.
struct ClosesDispatcher {
  ~ClosesDispatcher() { dispatcher.close(); }
  Dispatcher& dispatcher;
};

}  // namespace

void run_service(ServiceSettings settings,
                 const std::function<void(const std::string& url)>& on_listening) {
  if (!settings.policy.empty()) Policy::parse(settings.policy);
  SharingConfig::of_machine();  // A wrong configuration stops it here.
  settings.state = fs::absolute(settings.state);
  prepare_process(settings.state);
  SharedBlocks blocks;
  HttpServer http(settings);
  Database database(settings.state);
  const FileDescriptor folder(settings.state, O_RDONLY | O_DIRECTORY);
  take_over(folder, settings.state);

  Service service(settings, http, database, blocks);
  const ClosesDispatcher closer{service.dispatcher};
  if (settings.has_kernels) service.kernels.load();
  service.jobs.resume();
  const Housekeeping housekeeping(service);
  IoPool io_pool(kChoreThreads);
  if (!http.is_loopback() && settings.certificate.empty()) {
    service.log.write(
        "warning", "no_tls",
        {{"cause", "keys and data cross the network in the clear; see --certificate"}});
  }
  service.log.write("info", "listening", {{"url", http.url()}, {"version", version()}});
  on_listening(http.url());
  http.run(route_requests(service, io_pool));
  while (service.dispatcher.load().running > 0) std::this_thread::sleep_for(kBetweenSweeps);
  service.log.write("info", "stopped", {});
}

}  // namespace inspan
