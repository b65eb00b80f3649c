#include "core/system/thread_pool.h"

#include <csignal>
#include <system_error>

#include "core/numbers.h"

namespace inspan {
namespace {

/// Waking a sleeping thread takes 50 to 100 us, longer than the gap between a job's stages.
constexpr double kSpinSeconds = 200e-6;

template <class Condition>
void spin_until(const Condition& condition) {
  const double deadline = steady_seconds() + kSpinSeconds;
  while (!condition() && steady_seconds() < deadline) std::this_thread::yield();
}

class BlockedSignals {
 public:
  BlockedSignals() {
    sigset_t blocked;
    sigfillset(&blocked);
    for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGPROF}) sigdelset(&blocked, fault);
    pthread_sigmask(SIG_BLOCK, &blocked, &before_);
  }
  BlockedSignals(const BlockedSignals&) = delete;
  BlockedSignals& operator=(const BlockedSignals&) = delete;
  ~BlockedSignals() { pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace

std::thread start_thread(std::function<void()> body) {
  const BlockedSignals inherited;
  return std::thread(std::move(body));
}

ThreadPool::~ThreadPool() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  work_offered_.notify_all();
  for (std::thread& helper : helpers_) helper.join();
}

void ThreadPool::run(int threads, const std::function<void()>& body) {
  if (threads <= 1) {
    body();
    return;
  }
  Call call{.body = &body, .open_places = threads - 1};
  {
    const std::scoped_lock lock(mutex_);
    grow(static_cast<std::size_t>(threads - 1));
    calls_.push_back(&call);
    has_calls_ = true;
  }
  for (int helper = 1; helper < threads; ++helper) work_offered_.notify_one();

  body();

  std::unique_lock lock(mutex_);
  std::erase(calls_, &call);
  has_calls_ = !calls_.empty();
  lock.unlock();
  const auto all_left = [&] { return call.helpers_inside == 0; };
  spin_until(all_left);
  if (all_left()) return;
  lock.lock();
  helper_left_.wait(lock, all_left);
}

void ThreadPool::grow(std::size_t helpers) {
  helpers_.reserve(helpers);
  try {
    while (helpers_.size() < helpers) helpers_.push_back(start_thread([this] { serve(); }));
  } catch (const std::system_error&) {
    return;  // At the system's limit on threads, those that exist do the work.
  }
}

void ThreadPool::serve() {
  while (true) {
    spin_until([&] { return has_calls_.load(); });
    std::unique_lock lock(mutex_);
    work_offered_.wait(lock, [&] { return stopping_ || !calls_.empty(); });
    if (stopping_) return;
    Call& call = *calls_.front();
    ++call.helpers_inside;
    if (--call.open_places == 0) calls_.pop_front();
    has_calls_ = !calls_.empty();
    lock.unlock();

    (*call.body)();

    lock.lock();
    --call.helpers_inside;  // The caller may destroy `call` from here on.
    lock.unlock();
    helper_left_.notify_all();
  }
}

}  // namespace inspan
