#include "service/service.h"

#include <sys/resource.h>

#include <csignal>

#include "core/fail.h"
#include "core/system/thread_pool.h"
#include "schedule/tokens/policy.h"
#include "service/certificate.h"
#include "service/clients.h"
#include "service/io_pool.h"
#include "service/routes/router.h"
#include "service/store/reserve.h"
#include "service/store/state_lock.h"

namespace inspan {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kChoresOfClient = 4;
constexpr std::chrono::milliseconds kBetweenSweeps(100);
constexpr std::size_t kSweepsBetweenTidying = 5;

void take_over(const StateLock& lock, const fs::path& state) {
  if (!lock.is_held()) {
    fail(ErrorCode::io_failure, "another server is using {}; give this one its own --state",
         quote(state.native()));
  }
  std::error_code ignored;
  // The folder itself stays, as a full disk has no room for a new one.
  for (const fs::directory_entry& left : fs::directory_iterator(state / "scratch", ignored))
    fs::remove_all(left, ignored);
  for (const char* clients_data : {"jobs", "scratch", "cache"}) {
    fs::create_directory(state / clients_data, ignored);
    fs::permissions(state / clients_data, fs::perms::owner_all, ignored);
  }
  fill_reserve(state);
}

/// Gives the certificate's pin, or nothing for plain HTTP.
std::string set_up_tls(HttpServer& http, const ServiceSettings& settings) {
  if (!settings.certificate.empty()) {
    http.use_tls(settings.certificate,
                 settings.private_key.empty() ? settings.certificate : settings.private_key);
    return pin_of(settings.certificate);
  }
  if (!settings.wants_tls && (http.is_loopback() || settings.is_behind_proxy)) return {};
  const OwnCertificate own(settings.state);
  http.use_tls(own.certificate, own.private_key);
  return pin_of(own.certificate);
}

/// Takes up what `inspan keys` and `inspan jobs` have done. What fails is tried again.
class OperatorFollower {
 public:
  void follow(Service& service) {
    is_behind_ = service.database.has_changed() || is_behind_;
    if (!is_behind_) return;
    for (std::string& client : service.access.reload()) {
      service.log.write("info", "key_removed", {{"client", client_name(client)}});
      service.arrays.remove_all_of(client);
      removed_.push_back(std::move(client));
    }
    // They may have sent more in the meantime.
    for (; !removed_.empty(); removed_.pop_back()) service.job_store.cancel_all_of(removed_.back());
    service.jobs.follow_operator();
    is_behind_ = false;
  }

 private:
  bool is_behind_ = false;
  std::vector<std::string> removed_;
};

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
  Housekeeping(Service& service, IoPool& io_pool, IoPool& unpackers) {
    every(
        1,
        [&] {
          service.dispatcher.sweep();
          io_pool.sweep();
          unpackers.sweep();
        },
        service.log);
    every(
        kSweepsBetweenTidying,
        [&] {
          service.arrays.sweep();
          service.workers.sweep();
          operator_.follow(service);
          fill_reserve(service.settings.state);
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

  OperatorFollower operator_;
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
  MemoryBudget memory(settings.budget_bytes);
  HttpServer http(settings, memory);
  Database database(settings.state);
  const StateLock lock(settings.state);
  take_over(lock, settings.state);

  Service service(settings, http, database, blocks, memory);
  const std::string pin = set_up_tls(http, settings);
  const ClosesDispatcher closer{service.dispatcher};
  if (settings.has_kernels) service.kernels.load();
  service.jobs.resume();
  IoPool io_pool(kChoresOfClient, service.time);
  IoPool unpackers(1, service.time);  // They keep a core busy, and cannot be paused.
  const Housekeeping housekeeping(service, io_pool, unpackers);
  service.log.write("info", "listening",
                    {{"url", http.url()}, {"version", version()}, {"pin", pin}});
  on_listening(http.url());
  http.run(route_requests(service, io_pool, unpackers));
  while (service.dispatcher.load().running > 0) std::this_thread::sleep_for(kBetweenSweeps);
  service.log.write("info", "stopped", {});
}

}  // namespace inspan
