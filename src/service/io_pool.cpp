#include "service/io_pool.h"

#include <ctime>
#include <utility>

#include "core/numbers.h"
#include "core/system/thread_pool.h"
#include "service/workers/usage.h"

namespace inspan {
namespace {

constexpr std::size_t kMaxChoreThreads = 256;

}  // namespace

IoPool::IoPool(std::size_t chores_of_client, TimeUsed& time)
    : chores_of_client_(chores_of_client), time_(time) {
  threads_.push_back(start_thread([this] { serve(); }));
}

IoPool::~IoPool() {
  {
    const std::scoped_lock lock(mutex_);
    is_closing_ = true;
  }
  changed_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void IoPool::add(const std::string& client, Chore chore) {
  const std::scoped_lock lock(mutex_);
  lines_[client].waiting.push_back(std::move(chore));
  begin_next(client);
  changed_.notify_one();
  try {
    if (threads_.size() < std::min(begun_, kMaxChoreThreads))
      threads_.push_back(start_thread([this] { serve(); }));
  } catch (const std::system_error&) {
    return;  // At the system's limit on threads, those that exist do the work.
  }
}

void IoPool::sweep() {
  std::vector<Chore> over;
  std::unique_lock lock(mutex_);
  for (auto& [client, line] : lines_) {
    std::erase_if(line.waiting, [&](const Chore& chore) {
      return chore.is_over() && (over.push_back(chore), true);
    });
  }
  lock.unlock();
  for (const Chore& chore : over) chore.run();
}

void IoPool::begin_next(const std::string& client) {
  Line& line = lines_[client];
  if (line.waiting.empty() || line.begun == chores_of_client_) return;
  ready_.emplace_back(client, std::move(line.waiting.front()));
  line.waiting.pop_front();
  ++line.begun;
  ++begun_;
}

void IoPool::serve() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return is_closing_ || !ready_.empty(); });
    if (ready_.empty()) return;
    auto [client, chore] = std::move(ready_.front());
    ready_.pop_front();
    lock.unlock();
    const double before = seconds_on(CLOCK_THREAD_CPUTIME_ID);
    std::exchange(chore, {}).run();
    time_.charge(client, seconds_on(CLOCK_THREAD_CPUTIME_ID) - before, steady_seconds());
    lock.lock();
    --lines_[client].begun;
    --begun_;
    begin_next(client);
  }
}

}  // namespace inspan
