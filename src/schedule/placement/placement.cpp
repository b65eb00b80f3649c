#include "schedule/placement/placement.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "core/text.h"
#include "schedule/engine.h"

namespace inspan {
namespace {

/// No device answers this fast: a task needs several round trips of 10 us or more.
constexpr double kAlwaysCpuSeconds = 100e-6;
constexpr double kRetestBudget = 0.01;
constexpr std::size_t kMaxAccounts = 10000;  // Each generated kernel has one.

// Guesses that stand until a measurement replaces them. They flatter the device, so it gets tried.
constexpr double kGuessedDiscoverySeconds = 0.25;
constexpr double kGuessedStartupSeconds = 0.25;
constexpr double kGuessedLatencySeconds = 100e-6;
constexpr double kGuessedBytesPerSecond = 10e9;
constexpr double kGuessedCoresPerDevice = 100;

const char* const kDiscovery = "opening the drivers";

double cpu_guess(const TaskLayout& layout, const Job& job) {
  return layout.seconds_per_item * static_cast<double>(layout.items) /
         static_cast<double>(cpu_threads(layout, job));
}

std::string toolchain_of(const DeviceSlot* slot, const Job& job) {
  return slot != nullptr ? slot->device().toolchain()
                         : fmt::format("cpu {} x{}", name_of(job.simd()), job.threads());
}

/// Tasks within a factor of two in both number and cost of items share their measurements, if
/// their data must make the same journeys.
std::string history_name(const TaskLayout& layout, const std::string& toolchain) {
  constexpr std::array kInputs = {"", " from both", " from a device"};
  return fmt::format(
      "{} {} {}{}{} on {}", layout.name, std::ilogb(static_cast<double>(layout.items)),
      std::ilogb(layout.seconds_per_item), kInputs.at(static_cast<std::size_t>(layout.input)),
      layout.output_stays ? " staying" : "", toolchain);
}

/// What is saved up to start a kernel.
std::string account_of(const Task& task, const TaskLayout& layout) {
  if (!layout.kernel_is_generated) return std::string(layout.name);
  return fmt::format("{} {}", layout.name, std::hash<std::string_view>()(task.kernel().text));
}

bool can_run(const DeviceSlot* slot, const TaskLayout& layout) {
  return slot == nullptr || !layout.needs_float64 || slot->device().info().float64;
}

/// Gives the CPU the share of each named device that cannot run the task.
DeviceChoice able_devices(const TaskLayout& layout, Job& job) {
  DeviceChoice choice = permitted_devices(job);
  const auto is_able = [&](const DeviceSlot* slot) { return can_run(slot, layout); };
  if (std::ranges::all_of(choice.named, is_able)) return choice;
  DeviceChoice able{.named = {nullptr}, .split = std::vector<double>(choice.split.empty() ? 0 : 1)};
  for (std::size_t at = 0; at < choice.named.size(); ++at) {
    DeviceSlot* slot = choice.named[at];
    const bool stays = slot != nullptr && is_able(slot);
    if (stays) able.named.push_back(slot);
    if (!is_able(slot)) job.warn(id_of(slot) + " has no float64; that work was done on the CPU");
    if (!choice.split.empty())
      (stays ? able.split.emplace_back() : able.split[0]) += choice.split[at];
  }
  return able;
}

std::string startup_name(const TaskLayout& layout, const std::string& toolchain) {
  return fmt::format("{} startup on {}", layout.name, toolchain);
}

std::string startup_name(Startup startup, const std::string& toolchain) {
  return (startup == Startup::compiling ? "compiling on " : "loading on ") + toolchain;
}

std::vector<Cost> costs_of(const std::vector<Assignment>& workers) {
  std::vector<Cost> costs(workers.size());
  std::ranges::transform(workers, costs.begin(), &Assignment::cost);
  return costs;
}

/// Multiples of the golden ratio fall evenly, so any run of turns keeps close to the shares.
const Assignment& whose_turn(const std::vector<Assignment>& workers, std::size_t turn) {
  double total = 0;
  for (const Assignment& worker : workers) total += worker.share;
  double point = total * std::fmod(static_cast<double>(turn) * std::numbers::phi, 1);
  for (const Assignment& worker : workers) {
    point -= worker.share;
    if (point < 0) return worker;
  }
  return workers.back();
}

}  // namespace

std::size_t cpu_threads(const TaskLayout& layout, const Job& job) {
  return std::min(static_cast<std::size_t>(job.threads()), ceil_div(layout.items, layout.grain));
}

double guessed_transfer_seconds(std::size_t bytes) {
  return static_cast<double>(bytes) / kGuessedBytesPerSecond;
}

Assignment Placement::estimate(const TaskLayout& layout, const Job& job,
                               const std::string& toolchain) {
  const bool is_cpu = toolchain == toolchain_of(nullptr, job);
  const auto threads = static_cast<double>(is_cpu ? cpu_threads(layout, job) : 1);
  const std::string name = history_name(layout, toolchain);
  Assignment worker;
  if (const auto slowness = engine_.history().typical(name)) {
    worker.cost.per_item = *slowness * layout.seconds_per_item;
    worker.cost.fixed = engine_.history().typical(name + " fixed").value_or(0);
    worker.cost_is_measured = true;
  } else if (is_cpu) {
    worker.cost.per_item = layout.seconds_per_item / threads;
  } else {
    worker.cost.fixed = kGuessedLatencySeconds + guessed_transfer_seconds(layout.shared_bytes);
    worker.cost.per_item =
        layout.seconds_per_item / kGuessedCoresPerDevice +
        guessed_transfer_seconds(layout.divided_bytes) / static_cast<double>(layout.items);
  }
  const auto min_items = static_cast<double>(is_cpu ? std::min(layout.grain, layout.items) : 1);
  worker.cost.chunk = worker.cost.per_item * threads * min_items;
  return worker;
}

Assignment Placement::estimate(const TaskLayout& layout, const Job& job, DeviceSlot* slot) {
  Assignment worker = estimate(layout, job, toolchain_of(slot, job));
  worker.slot = slot;
  return worker;
}

double Placement::startup_price(const TaskLayout& layout, const std::string& toolchain) {
  // A kernel that has started here before is in the disk cache.
  CostHistory& history = engine_.history();
  const bool is_cached =
      !layout.kernel_is_generated && history.typical(startup_name(layout, toolchain)).has_value();
  return history.typical(startup_name(is_cached ? Startup::loading : Startup::compiling, toolchain))
      .value_or(kGuessedStartupSeconds);
}

bool Placement::afford(const std::string& account, double earned, double price) {
  const std::scoped_lock lock(mutex_);
  if (savings_.size() > kMaxAccounts) savings_.clear();
  double& saved = savings_[account];
  saved += earned;
  if (saved < price) return false;
  saved = 0;
  return true;
}

bool Placement::discovery_pays(const Task& task, const TaskLayout& layout, const Job& job,
                               const Cost& cpu) {
  const double alone = balance(layout.items, {cpu}).seconds;
  const double opening = engine_.history().typical(kDiscovery).value_or(kGuessedDiscoverySeconds);
  // A machine that was never looked at may have a device.
  const auto known = engine_.history()
                         .known_devices(std::time(nullptr))
                         .value_or(std::vector<std::string>{"unknown"});
  for (const std::string& toolchain : known) {
    const double saving =
        alone - balance(layout.items, {cpu, estimate(layout, job, toolchain).cost}).seconds;
    const double startup = startup_price(layout, toolchain);
    if (afford(kDiscovery + toolchain, saving, opening + startup)) {
      const std::scoped_lock lock(mutex_);
      savings_[account_of(task, layout)] = startup;  // That part is still to be spent.
      return true;
    }
  }
  return afford(kDiscovery, kRetestBudget * alone, opening);
}

Plan Placement::choose(const Task& task, const TaskLayout& layout, const Job& job,
                       const Assignment& cpu) {
  std::vector<Assignment> ready = {cpu};
  std::vector<Assignment> cold;
  for (DeviceSlot* slot : engine_.automatic_devices()) {
    if (!can_run(slot, layout)) continue;
    (slot->trusted_program(task.kernel()) != nullptr ? ready : cold)
        .push_back(estimate(layout, job, slot));
  }
  const Balance warm = balance(layout.items, costs_of(ready));
  const double retest =
      kRetestBudget * warm.seconds / static_cast<double>(ready.size() + cold.size());

  std::vector<Assignment> candidates = ready;
  for (const Assignment& device : cold) {
    std::vector<Cost> with_it = costs_of(ready);
    with_it.push_back(device.cost);
    const double saving = warm.seconds - balance(layout.items, with_it).seconds;
    const std::string& toolchain = device.slot->device().toolchain();
    if (afford(account_of(task, layout), std::max(saving, retest),
               startup_price(layout, toolchain))) {
      candidates.push_back(device);
    }
  }

  const Balance best = balance(layout.items, costs_of(candidates));
  const double one_item = 1 / static_cast<double>(layout.items);
  Plan plan;
  for (std::size_t at = 0; at < candidates.size(); ++at) {
    Assignment& worker = candidates[at];
    worker.share = best.shares[at];
    const bool is_cold = at >= ready.size();
    if (worker.share == 0 && (is_cold || afford("retest " + id_of(worker.slot), retest,
                                                worker.cost.fixed + worker.cost.chunk))) {
      worker.share = one_item;
    }
    // While a device compiles or shows its speed for the first time, the CPU stands by to steal.
    if (at > 0 && worker.share > 0 && (is_cold || !worker.cost_is_measured)) {
      candidates[0].share = std::max(candidates[0].share, one_item);
    }
  }
  std::ranges::copy_if(candidates, std::back_inserter(plan.workers),
                       [](const Assignment& worker) { return worker.share > 0; });
  return plan;
}

Plan Placement::plan(const Task& task, const TaskLayout& layout, Job& job) {
  const DeviceChoice choice = layout.is_cpu_only ? DeviceChoice{.named = {nullptr}, .split = {}}
                                                 : able_devices(layout, job);
  Plan plan = share_out(task, layout, choice, job);
  if (plan.workers.size() == 1 && plan.workers[0].slot == nullptr) return plan;
  plan.cpu = estimate(layout, job, nullptr);
  plan.is_demanded = !choice.named.empty() &&
                     (!choice.split.empty() || std::ranges::count(choice.named, nullptr) == 0);
  if (layout.turn) keep_whole(plan, layout, job, choice.named.empty());
  return plan;
}

void Placement::keep_whole(Plan& plan, const TaskLayout& layout, const Job& job,
                           bool is_automatic) {
  const std::size_t turn = layout.turn.value_or(0);
  if (!plan.stealing) {
    plan.workers = {whose_turn(plan.workers, turn)};
    return;
  }
  plan.stealing = false;
  const bool is_adaptive =
      engine_.sharing().config().is_everywhere(Policy::Kind::adaptive, job.options());
  const bool measures_cpu =
      is_adaptive && !plan.is_demanded && !plan.cpu.cost_is_measured && turn == 0;
  const double on_cpu = plan.cpu.cost.alone(layout.items);
  std::vector<Assignment> devices;
  for (Assignment& worker : plan.workers) {
    if (worker.slot == nullptr || measures_cpu) continue;
    const double loss = worker.cost.alone(layout.items) - on_cpu;
    worker.is_promising =
        !worker.cost_is_measured || loss < 0 ||
        (is_automatic && afford("whole on " + worker.slot->id(), kRetestBudget * on_cpu, loss));
    if (worker.is_promising || !is_automatic) devices.push_back(worker);
  }
  plan.workers = devices.empty() ? std::vector{plan.cpu} : devices;
  for (Assignment& worker : plan.workers) worker.share = 1;
}

Plan Placement::share_out(const Task& task, const TaskLayout& layout, const DeviceChoice& choice,
                          Job& job) {
  const bool is_tiny = cpu_guess(layout, job) < kAlwaysCpuSeconds;
  if ((choice.named.empty() && is_tiny) || choice.named == std::vector<DeviceSlot*>{nullptr}) {
    Assignment cpu;
    cpu.share = 1;
    cpu.cost.per_item = cpu_guess(layout, job) / static_cast<double>(layout.items);
    return {{cpu}};
  }

  if (!choice.named.empty()) {
    Plan plan{.workers = {}, .stealing = choice.split.empty()};
    for (std::size_t at = 0; at < choice.named.size(); ++at) {
      Assignment& worker = plan.workers.emplace_back(estimate(layout, job, choice.named[at]));
      worker.share = plan.stealing ? 1 / worker.cost.per_item : choice.split[at];
    }
    return plan;
  }

  Assignment cpu = estimate(layout, job, nullptr);
  cpu.share = 1;
  if (!engine_.has_opened_all()) {
    if (!discovery_pays(task, layout, job, cpu.cost)) return {{cpu}};
    const ProfileScope scope(job.profiler(), "open drivers", "cpu", Activity::setup);
    engine_.automatic_devices();
  }
  return choose(task, layout, job, cpu);
}

std::string Placement::forecast(const TaskLayout& layout, Job& job) {
  if (layout.is_cpu_only) return "cpu: it has no code for devices";
  const DeviceChoice choice = able_devices(layout, job);
  std::vector<std::string> parts;
  parts.reserve(choice.named.size());
  for (std::size_t at = 0; at < choice.named.size(); ++at) {
    parts.push_back(id_of(choice.named[at]) +
                    (choice.split.empty() ? "" : fmt::format(" ({:g}%)", choice.split[at])));
  }
  if (!parts.empty()) {
    if (choice.is_by_policy) return join(parts, ", ") + ": by the policy";
    const bool is_changed = choice.named != permitted_devices(job).named;
    return join(parts, ", ") + (is_changed ? ": it needs float64" : ": as asked");
  }
  if (cpu_guess(layout, job) < kAlwaysCpuSeconds) return "cpu: too short to send to a device";

  std::vector<Assignment> workers = {estimate(layout, job, nullptr)};
  for (DeviceSlot* slot : engine_.automatic_devices()) {
    if (can_run(slot, layout)) workers.push_back(estimate(layout, job, slot));
  }
  if (workers.size() == 1) return "cpu: there is no other device that 'auto' may use for it";
  const Balance best = balance(layout.items, costs_of(workers));
  std::vector<std::string> times;
  for (std::size_t at = 0; at < workers.size(); ++at) {
    const std::string& id = id_of(workers[at].slot);
    if (best.shares[at] > 0)
      parts.push_back(fmt::format("{} ({:.0f}%)", id, 100 * best.shares[at]));
    times.push_back(fmt::format("{} {:.3g} ms ({})", id,
                                1e3 * balance(layout.items, {workers[at].cost}).seconds,
                                workers[at].cost_is_measured ? "measured" : "guessed"));
  }
  return fmt::format("{}{}: alone, with transfers, {}", join(parts, ", "),
                     best.shares[0] < 1 ? ", once repeats have paid for compiling" : "",
                     join(times, ", "));
}

void Placement::learn(const TaskLayout& layout, const Plan& plan, const Job& job) {
  const bool used_a_device = std::ranges::any_of(
      plan.workers, [](const Assignment& worker) { return worker.slot != nullptr; });
  if (!used_a_device && cpu_guess(layout, job) < kAlwaysCpuSeconds) return;

  CostHistory& history = engine_.history();
  bool is_news = false;
  for (const Assignment& worker : plan.workers) {
    if (worker.items_done == 0) continue;
    const std::string toolchain = toolchain_of(worker.slot, job);
    if (worker.startup != Startup::nothing) {
      history.record(startup_name(worker.startup, toolchain), worker.startup_seconds);
      is_news |= history.record(startup_name(layout, toolchain), worker.startup_seconds);
    }
    // With fewer chunks than threads, the CPU's time shows one thread's speed, not all of theirs.
    double seconds = worker.working_seconds;
    if (worker.slot == nullptr) {
      const auto threads = static_cast<double>(cpu_threads(layout, job));
      seconds *=
          std::min(1.0, static_cast<double>(ceil_div(worker.items_done, layout.grain)) / threads);
    }
    const std::string name = history_name(layout, toolchain);
    is_news |= history.record(
        name, seconds / static_cast<double>(worker.items_done) / layout.seconds_per_item);
    if (worker.slot != nullptr) history.record(name + " fixed", worker.fixed_seconds);
  }
  if (used_a_device) history.save(is_news);
}

void Placement::record_discovery(std::vector<std::string> toolchains, double seconds) {
  CostHistory& history = engine_.history();
  history.set_known_devices(std::move(toolchains), std::time(nullptr));
  history.record(kDiscovery, seconds);
  history.save(true);
}

}  // namespace inspan
