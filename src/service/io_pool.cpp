#include "service/io_pool.h"

#include <utility>

#include "core/system/thread_pool.h"

namespace inspan {

IoPool::IoPool(std::size_t threads) {
  while (threads_.size() < threads) threads_.push_back(start_thread([this] { serve(); }));
}

IoPool::~IoPool() {
  {
    const std::scoped_lock lock(mutex_);
    is_closing_ = true;
  }
  changed_.notify_all();
  for (std::thread& thread : threads_) thread.join();
}

void IoPool::add(std::function<void()> chore) {
  {
    const std::scoped_lock lock(mutex_);
    waiting_.push_back(std::move(chore));
  }
  changed_.notify_one();
}

void IoPool::serve() {
  while (true) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return is_closing_ || !waiting_.empty(); });
    if (waiting_.empty()) return;
    const std::function<void()> chore = std::move(waiting_.front());
    waiting_.pop_front();
    lock.unlock();
    chore();
  }
}

}  // namespace inspan
