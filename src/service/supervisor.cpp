#include "service/supervisor.h"

#include <unistd.h>

#include <algorithm>

#include "core/memory/buffer_pool.h"
#include "core/system/per_process.h"
#include "core/system/thread_pool.h"
#include "service/workers/usage.h"

namespace inspan {
namespace {

/// A thread touches at most a few tens of MiB in this time.
constexpr std::chrono::milliseconds kBetweenMeasurements(10);
constexpr double kSecondsOfTurn = 0.1;
/// The only call or job of a client, however far ahead that is, gets so much time at once, after no
/// longer a pause.
constexpr double kSmallWorkSeconds = 0.25;
constexpr double kLongestPauseOfSmallWork = 0.3;
/// Work on a GPU uses little of a core, but is not free.
constexpr double kLeastCores = 0.1;

}  // namespace

std::set<std::string> clients_to_run(std::vector<CoreClaim> claims, double cores) {
  std::ranges::sort(claims, {}, &CoreClaim::used);
  std::set<std::string> chosen;
  for (const CoreClaim& claim : claims) {
    chosen.insert(claim.client);
    cores -= claim.cores;
    if (cores < 0.5) break;
  }
  return chosen;
}

Supervisor::Run::Run(Supervisor& supervisor, Ticket& ticket, Worker& worker,
                     MemoryBudget::Hold& memory)
    : supervisor_(supervisor), ticket_(ticket), worker_(worker), memory_(memory) {
  const std::scoped_lock lock(supervisor_.mutex_);
  place_ = supervisor_.runs_.insert(supervisor_.runs_.end(), this);
  supervisor_.changed_.notify_one();
}

Supervisor::Run::~Run() {
  const std::scoped_lock lock(supervisor_.mutex_);
  const double now = steady_seconds();
  charge(now);
  worker_.pause(false);
  supervisor_.runs_.erase(place_);
  if (was_measured_) supervisor_.overhead_has_changed_ = true;
  if (supervisor_.has_paused_) supervisor_.share_cores(now);
}

void Supervisor::Run::add_memory(std::size_t bytes) {
  const std::scoped_lock lock(supervisor_.mutex_);
  result_bytes_ += bytes;
  measure_memory();
}

void Supervisor::Run::measure_memory() {
  const std::size_t bytes = worker_.bytes() + result_bytes_;
  was_measured_ = true;
  ticket_.most_bytes = std::max(ticket_.most_bytes, bytes);
  memory_.resize(std::max(bytes, ticket_.needed_bytes));
}

void Supervisor::Run::charge(double now) {
  const double passed = now - std::exchange(charged_at_, now);
  if (worker_.is_paused()) return;
  active_seconds_ += passed;
  supervisor_.time_.charge(ticket_.client,
                           std::max(worker_.take_cpu_seconds(), kLeastCores * passed), now);
}

bool Supervisor::Run::is_overdue(double now) const {
  return is_ending_ || (ticket_.is_first && active_seconds_ < kSmallWorkSeconds &&
                        now - ticket_.started - active_seconds_ > kLongestPauseOfSmallWork);
}

Supervisor::Supervisor(const ServiceSettings& settings, MemoryBudget& memory, TimeUsed& time,
                       WorkerPool& workers, SharedBlocks& blocks)
    : settings_(settings), memory_(memory), time_(time), workers_(workers), blocks_(blocks) {
  thread_ = start_thread([this] { watch(); });
}

Supervisor::~Supervisor() {
  {
    const std::scoped_lock lock(mutex_);
    is_closing_ = true;
  }
  changed_.notify_one();
  thread_.join();
}

void Supervisor::watch() {
  for (double turn_began = 0;;) {
    std::this_thread::sleep_for(kBetweenMeasurements);
    try {
      const double now = steady_seconds();
      const bool turn_is_over = now - turn_began >= kSecondsOfTurn;
      if (turn_is_over) turn_began = now;
      if (overhead_has_changed_.exchange(false) || turn_is_over) measure_overhead();
      if (memory_.is_over() || (turn_is_over && memory_.is_tight())) free_idle_memory();

      std::unique_lock lock(mutex_);
      watch_memory(now);
      if (turn_is_over) measure_time(steady_seconds());
      changed_.wait_for(lock, std::chrono::duration<double>(kSecondsOfTurn),
                        [&] { return is_closing_ || !runs_.empty() || memory_.is_tight(); });
      if (is_closing_) return;
    } catch (const std::bad_alloc&) {
      continue;  // The next round may find some.
    }
  }
}

void Supervisor::measure_overhead() {
  const std::size_t own = ResidentBytes(getpid()).own();
  const std::size_t pooled = std::min(own, per_process<BufferPool>().idle_bytes());
  memory_.set_overhead(own - pooled + blocks_.unused_bytes(),
                       pooled + workers_.idle_bytes() + blocks_.idle_bytes());
}

void Supervisor::free_idle_memory() {
  workers_.end_idle();
  blocks_.free_idle();
  free_spare_memory(0);
  measure_overhead();
}

void Supervisor::watch_memory(double now) {
  const double brief = std::chrono::duration<double>(kBetweenMeasurements).count() / 2;
  for (Run* run : runs_) {
    if (run->worker_.is_paused() || now - run->ticket_.started < brief) continue;
    run->measure_memory();
  }
  if (memory_.is_over()) memory_.reclaim();
  for (Run* run : runs_) {
    if (run->memory_.is_revoked()) run->worker_.evict();
  }
}

void Supervisor::measure_time(double now) {
  const bool is_shared = std::ranges::any_of(
      runs_, [&](const Run* run) { return run->ticket_.client != runs_.front()->ticket_.client; });
  for (Run* run : runs_) {
    run->charge(now);
    if (is_shared && !run->worker_.is_paused())
      run->cores_ = (run->cores_ + static_cast<double>(run->worker_.ready_threads())) / 2;
  }
  share_cores(now);
}

void Supervisor::share_cores(double now) {
  std::vector<CoreClaim> claims;
  auto cores = static_cast<double>(settings_.threads);
  for (const Run* run : runs_) {
    if (run->is_overdue(now)) {  // It runs by itself, without the rest of its client's work.
      cores -= run->cores_;
      continue;
    }
    const std::string& client = run->ticket_.client;
    auto claim = std::ranges::find(claims, client, &CoreClaim::client);
    if (claim == claims.end()) claim = claims.insert(claim, {client, time_.of(client, now)});
    claim->cores += run->cores_;
  }
  const std::set<std::string> chosen = clients_to_run(std::move(claims), cores);
  has_paused_ = false;
  for (Run* run : runs_) {
    const bool pauses = !chosen.contains(run->ticket_.client) && !run->is_overdue(now);
    if (pauses != run->worker_.is_paused()) run->charge(now);
    run->worker_.pause(pauses);
    has_paused_ = has_paused_ || pauses;
  }
}

}  // namespace inspan
