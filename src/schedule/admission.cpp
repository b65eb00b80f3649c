#include "schedule/admission.h"

#include <fmt/core.h>

#include <algorithm>

#include "schedule/engine.h"

namespace inspan {
namespace {

/// A task that is longer on the CPU keeps asking for the devices that refused it.
constexpr double kSecondsWorthJoining = 0.25;

bool is_working_cpu(const Assignment& worker) {
  return worker.slot == nullptr && worker.share > 0;
}

/// Two if one holder's transfers could hide behind another's kernels.
std::size_t estimated_count(const TaskLayout& layout, const Assignment& device) {
  const double share = guessed_transfer_seconds(layout.shared_bytes + layout.divided_bytes) /
                       device.cost.alone(layout.items);
  return share > 0.1 && share < 0.9 ? 2 : 1;
}

}  // namespace

Admission::Admission(const TaskLayout& layout, Job& job, Plan& plan)
    : layout_(layout), job_(job), plan_(plan) {
  if (std::ranges::all_of(plan.workers, is_working_cpu)) return;
  for (const Assignment& worker : plan.workers) tokens_[worker.slot] = {};
  layout.turn ? choose_one() : admit_each();
}

Policy Admission::policy_for(const DeviceSlot& slot) const {
  return Engine::of(job_).sharing().config().policy_for(job_.options(), slot.device().info());
}

bool Admission::take_token(const Assignment& worker) {
  Token& token = tokens_.at(worker.slot);
  DeviceSlot& slot = *worker.slot;
  const std::size_t bytes = layout_.shared_bytes + layout_.divided_bytes + layout_.scratch_bytes;
  const TokenRequest request{
      .operation = job_.operation(),
      .task = layout_.name,
      .bytes = std::min(bytes, slot.memory_budget()),
      .rank = Engine::of(job_).sharing().config().rank_of(job_.options(), job_.operation(),
                                                          layout_.name, job_.ranks_below()),
      .is_demanded = plan_.is_demanded,
      .is_promising = worker.is_promising,
      .estimated_count = estimated_count(layout_, worker),
  };
  token.release();
  token = slot.gate().take(policy_for(slot), request);
  if (const auto problem = slot.gate().problem()) {
    job_.warn(
        fmt::format("the tokens of {} hold only within this process: {}", slot.id(), *problem));
  }
  return static_cast<bool>(token);
}

void Admission::choose_one() {
  const std::vector<Assignment> devices = std::exchange(plan_.workers, {});
  std::vector<std::pair<std::size_t, std::size_t>> order;
  order.reserve(devices.size());
  for (std::size_t at = 0; at < devices.size(); ++at) {
    order.emplace_back(devices.size() > 1 ? devices[at].slot->gate().holder_count() : 0, at);
  }
  std::ranges::sort(order);
  for (const auto& [holders, at] : order) {
    if (take_token(devices[at])) {
      plan_.workers.push_back(devices[at]);
      refusers_.clear();
      return;
    }
    refusers_.push_back(devices[at].slot);
  }
  plan_.workers.push_back({plan_.cpu});
  plan_.workers[0].share = 1;
}

void Admission::admit_each() {
  const bool is_long = plan_.cpu.cost.alone(layout_.items) > kSecondsWorthJoining;
  double refused_share = 0;
  bool has_token = false;
  for (Assignment& worker : plan_.workers) {
    if (worker.slot == nullptr || worker.share <= 0) continue;
    if (take_token(worker)) {
      has_token = true;
      continue;
    }
    refused_share += std::exchange(worker.share, 0);
    worker.joins_late = plan_.stealing && is_long;
    refusers_.push_back(worker.slot);
  }
  if (refusers_.empty() || (plan_.stealing && has_token)) return;
  auto cpu = std::ranges::find(plan_.workers, nullptr, &Assignment::slot);
  if (cpu == plan_.workers.end()) cpu = plan_.workers.insert(cpu, {plan_.cpu});
  cpu->share += refused_share;
}

double Admission::work_of(std::size_t items) const {
  if (!plan_.cpu.cost_is_measured) return 0;
  return plan_.cpu.cost.per_item * static_cast<double>(items * cpu_threads(layout_, job_));
}

bool Admission::keep_token(const Assignment& worker) {
  return !tokens_.at(worker.slot).has_lapsed() || take_token(worker);
}

void Admission::release(const Assignment& worker) {
  const bool is_a_measure = worker.startup == Startup::nothing && worker.working_seconds > 0 &&
                            !plan_.is_demanded &&
                            policy_for(*worker.slot).kind == Policy::Kind::adaptive;
  const bool cpu_works = std::ranges::any_of(plan_.workers, is_working_cpu);
  tokens_.at(worker.slot)
      .release(is_a_measure ? work_of(worker.items_done) : 0,
               cpu_works ? 0 : static_cast<double>(cpu_threads(layout_, job_)));
}

void Admission::report_refusals() const {
  const auto cpu = std::ranges::find_if(plan_.workers, is_working_cpu);
  for (DeviceSlot* slot : refusers_) {
    if (policy_for(*slot).kind != Policy::Kind::adaptive) continue;
    const double seconds = cpu == plan_.workers.end() ? 0 : cpu->working_seconds;
    slot->gate().note_refused_task(seconds * static_cast<double>(cpu_threads(layout_, job_)));
  }
}

}  // namespace inspan
