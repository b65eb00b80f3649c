#include <algorithm>
#include <chrono>

#include "device/cuda_double/card.h"

namespace cuda_double {

void CommandList::add(std::function<void()> command, double end) {
  pending_.push_back(std::move(command));
  end_ = std::max(end_, end);
}

void CommandList::wait_for(const Point& point) {
  add(
      [list = std::weak_ptr(point.list), commands = point.commands] {
        if (const auto other = list.lock()) other->run_until(commands);
      },
      point.time);
}

void CommandList::drop_all() {
  run_ = size();
  pending_.clear();
}

void CommandList::run_until(std::size_t commands) {
  while (run_ < commands) {
    const std::function<void()> command = std::move(pending_.front());
    pending_.pop_front();
    ++run_;
    command();
  }
}

double CardClock::now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

double CardClock::copy_seconds(std::size_t bytes) {
  return static_cast<double>(bytes) / control().card.link_bytes_per_second;
}

double CardClock::kernel_seconds(double threads, const ThreadWork& work) {
  const CardModel& card = control().card;
  const double waves =
      std::max(1.0, threads / (card.multiprocessors * card.threads_per_multiprocessor));
  return std::max({threads * work.bytes / card.memory_bytes_per_second,
                   threads * work.instructions / card.instructions_per_second,
                   waves * work.instructions / card.thread_instructions_per_second});
}

double CardClock::book(Engine engine, const std::string& name, double earliest, double seconds) {
  const CardModel& card = control().card;
  double& free_at = free_at_.at(static_cast<std::size_t>(engine));
  const double begin = std::max({now(), earliest, free_at});
  free_at = begin + card.slowdown * (card.latency_seconds + seconds);
  if (control().keeps_intervals) control().intervals.push_back({name, begin, free_at});
  return free_at;
}

}  // namespace cuda_double
