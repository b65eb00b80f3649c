#include "service/fair_queue.h"

#include <algorithm>

#include "core/numbers.h"

namespace inspan {
namespace {

constexpr std::size_t kBytesOfFreshWorker = 16 * kMebibyte;

std::size_t lane_of(bool is_job) {
  return is_job ? 1 : 0;
}

}  // namespace

void FairQueue::push(std::shared_ptr<Ticket> ticket) {
  if (ticket->arrival == 0) ticket->arrival = ++pushed_;
  const Rank rank{ticket->priority, ticket->is_job, ticket->arrival};
  Waiting& waiting = clients_[ticket->client].waiting.at(lane_of(ticket->is_job));
  waiting.emplace(rank, std::move(ticket));
  ++size_;
}

std::size_t FairQueue::brief(double now) const {
  return static_cast<std::size_t>(
      std::distance(starts_.upper_bound(now - kBriefSeconds), starts_.end()));
}

bool FairQueue::has_worker_for(const Client& client, bool is_job, double now) const {
  // One worker is kept from jobs, so that a client's short call never waits for its long jobs.
  const std::size_t max_jobs = std::max<std::size_t>(workers_ - 1, 1);
  if (client.all_running() >= workers_) return false;
  if (is_job && (holds_jobs_ || client.running[1] >= max_jobs)) return false;
  if (running() < workers_ && (!is_job || running_jobs_ < max_jobs)) return true;
  const std::size_t share = std::max<std::size_t>(workers_ / clients_.size(), 1);
  return client.running.at(lane_of(is_job)) < share && brief(now) < workers_;
}

bool FairQueue::has_memory_for(const Client& client, const Ticket& ticket) const {
  // Otherwise a client whose waiting inputs fill its share would never get rid of them.
  if (ticket.needed_bytes == 0 && client.all_running() == 0) return true;
  return memory_.would_grant(ticket.client, std::max(ticket.needed_bytes, kBytesOfFreshWorker));
}

std::optional<FairQueue::Waiting::iterator> FairQueue::next_of(Client& client, double now) {
  std::optional<Waiting::iterator> best;
  for (const bool is_job : {false, true}) {
    Waiting& waiting = client.waiting.at(lane_of(is_job));
    if (waiting.empty() || !has_worker_for(client, is_job, now)) continue;
    // What waits for much memory holds up nothing behind it.
    const auto first = std::ranges::find_if(waiting, [&](const auto& entry) {
      return entry.second->needed_bytes == 0 || has_memory_for(client, *entry.second);
    });
    if (first == waiting.end() || !has_memory_for(client, *first->second)) continue;
    if (!best || first->first < (*best)->first) best = first;
  }
  return best;
}

std::optional<FairQueue::Waiting::iterator> FairQueue::next(double now) {
  // What has just started has not been charged yet.
  constexpr double kSecondsForRunning = 0.05;
  std::optional<Waiting::iterator> chosen;
  double least = INFINITY;
  for (auto& [name, client] : clients_) {
    const auto own = next_of(client, now);
    if (!own) continue;
    const double used =
        time_.of(name, now) + kSecondsForRunning * static_cast<double>(client.all_running());
    if (used < least) std::tie(least, chosen) = std::tuple(used, own);
  }
  return chosen;
}

std::shared_ptr<Ticket> FairQueue::pop(double now) {
  const auto chosen = next(now);
  if (!chosen) return nullptr;
  std::shared_ptr<Ticket> ticket = (*chosen)->second;
  Client& client = clients_.at(ticket->client);
  const std::size_t lane = lane_of(ticket->is_job);
  client.waiting.at(lane).erase(*chosen);
  --size_;
  ticket->is_first = client.running.at(lane)++ == 0;
  ticket->started = now;
  starts_.insert(now);
  running_jobs_ += lane;
  return ticket;
}

void FairQueue::finish(const Ticket& ticket) {
  const std::size_t lane = lane_of(ticket.is_job);
  Client& client = clients_.at(ticket.client);
  --client.running.at(lane);
  starts_.erase(starts_.find(ticket.started));
  running_jobs_ -= lane;
  if (client.all_running() + client.all_waiting() == 0) clients_.erase(ticket.client);
}

void FairQueue::forget_idle_clients() {
  std::erase_if(clients_, [](const auto& entry) {
    return entry.second.all_running() + entry.second.all_waiting() == 0;
  });
}

std::vector<std::shared_ptr<Ticket>> FairQueue::remove_if(
    const std::function<bool(const Ticket&)>& is_over) {
  std::vector<std::shared_ptr<Ticket>> removed;
  for (auto& [name, client] : clients_) {
    for (Waiting& waiting : client.waiting) {
      size_ -= std::erase_if(waiting, [&](const auto& entry) {
        return is_over(*entry.second) && (removed.push_back(entry.second), true);
      });
    }
  }
  forget_idle_clients();
  return removed;
}

void FairQueue::tell_places(double now) {
  for (const auto& [name, client] : clients_) {
    const Waiting& jobs = client.waiting[1];
    if (jobs.empty()) continue;
    const char* cause = client.all_running() > 0 ? "your other work" : "a worker";
    if (has_worker_for(client, true, now)) {
      if (has_memory_for(client, *jobs.begin()->second)) continue;  // It is about to start.
      cause = "memory";
    }
    std::size_t place = 0;
    for (const auto& [rank, ticket] : jobs) {
      if (ticket->on_waiting) ticket->on_waiting(++place, cause);
    }
  }
}

std::size_t FairQueue::size_of(const std::string& client) const {
  const auto found = clients_.find(client);
  return found == clients_.end() ? 0 : found->second.all_waiting();
}

}  // namespace inspan
