#include "service/fair_queue.h"

#include <algorithm>

namespace inspan {

void FairQueue::push(std::shared_ptr<Ticket> ticket) {
  const Rank rank{ticket->priority, ticket->is_job, pushed_++};
  Waiting& waiting = clients_[ticket->client].waiting;
  waiting.emplace(rank, std::move(ticket));
  ++size_;
}

std::shared_ptr<Ticket> FairQueue::pop(bool may_be_job, double now) {
  // What has just started has not been charged yet.
  constexpr double kSecondsForRunning = 0.05;
  Client* chosen = nullptr;
  Waiting::iterator next;
  double least = INFINITY;
  for (auto& [name, client] : clients_) {
    const auto first = std::ranges::find_if(
        client.waiting, [&](const auto& entry) { return may_be_job || !entry.second->is_job; });
    if (first == client.waiting.end()) continue;
    const double used =
        client.used_at(now) + kSecondsForRunning * static_cast<double>(client.running);
    if (used < least) std::tie(least, chosen, next) = std::tuple(used, &client, first);
  }
  if (chosen == nullptr) return nullptr;
  ++chosen->running;
  --size_;
  return std::move(chosen->waiting.extract(next).mapped());
}

void FairQueue::charge(const std::string& client, double seconds, double now) {
  Client& charged = clients_[client];
  charged.used = charged.used_at(now) + seconds;
  charged.since = now;
}

void FairQueue::finish(const std::string& client) {
  --clients_[client].running;
}

std::vector<std::shared_ptr<Ticket>> FairQueue::remove_if(
    const std::function<bool(const Ticket&)>& is_over) {
  std::vector<std::shared_ptr<Ticket>> removed;
  for (auto& [name, client] : clients_) {
    size_ -= std::erase_if(client.waiting, [&](const auto& entry) {
      return is_over(*entry.second) && (removed.push_back(entry.second), true);
    });
  }
  return removed;
}

std::size_t FairQueue::size_of(const std::string& client) const {
  const auto found = clients_.find(client);
  return found == clients_.end() ? 0 : found->second.waiting.size();
}

}  // namespace inspan
