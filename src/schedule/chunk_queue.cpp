#include "schedule/chunk_queue.h"

#include <algorithm>
#include <cmath>

namespace inspan {
namespace {

constexpr double kTinySeconds = 1e-15;

double real(std::size_t count) {
  return static_cast<double>(count);
}

std::size_t whole(double count, std::size_t most) {
  return static_cast<std::size_t>(std::clamp(count, 0.0, real(most)));
}

}  // namespace

ChunkQueue::ChunkQueue(std::size_t items, const std::vector<Worker>& workers, bool stealing)
    : stealing_(stealing && workers.size() > 1) {
  double total = 0;
  std::size_t waiting = 0;
  for (const Worker& worker : workers) {
    total += worker.share;
    waiting += worker.share > 0 ? 1 : 0;
  }
  std::size_t begin = 0;
  double reached = 0;
  for (const Worker& worker : workers) {
    std::size_t end = begin;
    if (worker.share > 0) {
      reached += worker.share;
      --waiting;
      end = whole(std::round(real(items) * reached / total), items);
      const std::size_t room = items - std::min(items, waiting);
      end = waiting == 0 ? items : std::min(items, std::max(std::min(end, room), begin + 1));
    }
    states_.push_back({.worker = worker, .stretch = {begin, end}});
    states_.back().worker.seconds_per_item = std::max(worker.seconds_per_item, kTinySeconds);
    begin = end;
  }
}

double ChunkQueue::seconds_left_for_all() const {
  double items = 0;
  double items_a_second = 0;
  for (const State& state : states_) {
    items += real(state.stretch.size());
    items_a_second += real(state.worker.threads) / state.worker.seconds_per_item;
  }
  return items / items_a_second;
}

std::size_t ChunkQueue::chunk_items(const State& state) const {
  const Worker& worker = state.worker;
  const std::size_t left = state.stretch.size();
  // Chunks shrink towards the end when others work too, so that all finish together.
  const bool alone = !stealing_ && worker.threads == 1;
  const double portion = alone ? real(left) : real(left) / real(2 * worker.threads);
  double longest = worker.measured ? worker.longest_chunk_seconds : worker.shortest_chunk_seconds;
  if (stealing_) longest = std::min(longest, seconds_left_for_all() / 2);
  const double wanted =
      std::max({worker.shortest_chunk_seconds / worker.seconds_per_item, real(worker.filling_items),
                std::min(portion, longest / worker.seconds_per_item)});
  if (wanted >= real(left)) return left;
  return std::min(left, std::max(worker.grain, whole(wanted, left) / worker.grain * worker.grain));
}

std::size_t ChunkQueue::stealable(const State& victim) {
  return victim.stretch.size() -
         (victim.started ? 0 : std::min(victim.stretch.size(), victim.worker.grain));
}

void ChunkQueue::steal(State& thief, double now) {
  State* victim = nullptr;
  double victim_pace = 0;  // Seconds an item, over all its threads.
  double victim_needs = 0;
  for (State& other : states_) {
    if (stealable(other) == 0) continue;
    double per_item = other.worker.seconds_per_item;
    double busy_for = 0;
    if (other.chunks_running > 0) {  // An overdue chunk shows that it is slower than was thought.
      const double elapsed = now - other.last_chunk_start;
      const double paid = real(std::max(other.last_chunk_items, other.worker.filling_items));
      per_item = std::max(per_item, elapsed / paid);
      busy_for = per_item * paid - elapsed;
    }
    // One that is still compiling may take any time, so everything is taken from it.
    const double pace = other.started ? per_item / real(other.worker.threads) : 1e9;
    const double needs = busy_for + pace * real(other.stretch.size());
    if (needs > victim_needs) {
      victim = &other;
      victim_pace = pace;
      victim_needs = needs;
    }
  }
  if (victim == nullptr) return;

  const std::size_t available = stealable(*victim);
  const double per_item = thief.worker.seconds_per_item;
  const std::size_t grain = thief.worker.grain;
  if (per_item * real(std::max(std::min(grain, available), thief.worker.filling_items)) >=
      victim_needs)
    return;
  const double even = victim_needs / (victim_pace + per_item / real(thief.worker.threads));
  const std::size_t count =
      std::min(available,
               grain * std::max<std::size_t>(1, whole(std::round(even / real(grain)), available)));
  thief.stretch = {victim->stretch.end - count, victim->stretch.end};
  victim->stretch.end -= count;
}

std::optional<Range> ChunkQueue::take(std::size_t worker, double now) {
  const std::scoped_lock lock(mutex_);
  State& state = states_[worker];
  state.started = true;
  if (state.stretch.empty() && stealing_) steal(state, now);
  if (state.stretch.empty()) return std::nullopt;

  const Range chunk{state.stretch.begin, state.stretch.begin + chunk_items(state)};
  state.stretch.begin = chunk.end;
  state.last_chunk_items = chunk.size();
  state.last_chunk_start = now;
  ++state.chunks_running;
  return chunk;
}

void ChunkQueue::finish(std::size_t worker, Range chunk, double seconds,
                        std::size_t filling_items) {
  const std::scoped_lock lock(mutex_);
  State& state = states_[worker];
  --state.chunks_running;
  const double seen = std::max(seconds / real(std::max(chunk.size(), filling_items)), kTinySeconds);
  Worker& speed = state.worker;
  speed.seconds_per_item = speed.measured ? (speed.seconds_per_item + seen) / 2 : seen;
  speed.measured = true;
  speed.filling_items = filling_items;
}

void ChunkQueue::abandon(std::size_t worker, Range unfinished) {
  const std::scoped_lock lock(mutex_);
  State& state = states_[worker];
  for (const Range range : {unfinished, state.stretch}) {
    if (!range.empty()) leftovers_.push_back(range);
  }
  state.stretch = {};
}

std::size_t ChunkQueue::items_left() {
  const std::scoped_lock lock(mutex_);
  std::size_t items = 0;
  for (const State& state : states_) items += state.stretch.size();
  return items;
}

std::optional<Range> ChunkQueue::take_leftover(std::size_t max_items) {
  const std::scoped_lock lock(mutex_);
  if (leftovers_.empty()) return std::nullopt;
  Range& range = leftovers_.back();
  const Range chunk{range.begin, std::min(range.end, range.begin + max_items)};
  range.begin = chunk.end;
  if (range.empty()) leftovers_.pop_back();
  return chunk;
}

}  // namespace inspan
