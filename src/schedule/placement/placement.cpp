#include "schedule/placement/placement.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <numbers>

#include "core/text.h"
#include "schedule/engine.h"

namespace inspan {
namespace {

constexpr double kGuessedLatencySeconds = 100e-6;
constexpr double kRetestBudget = CostModel::kRetestBudget;
constexpr double kAlwaysCpuSeconds = CostModel::kAlwaysCpuSeconds;

/// Tasks share their measurements only if their data must make the same journeys.
std::string history_name(const TaskLayout& layout, const std::string& toolchain, bool is_cpu) {
  std::string journeys = layout.input == Residency::device ? " from a device" : "";
  if (!is_cpu && layout.input == Residency::both) journeys = " from both";
  if (!is_cpu && layout.output_stays) journeys += " staying";
  return CostModel::name_of(layout, journeys, toolchain);
}

/// Of all that the task took on the CPU, with devices beside it or not.
std::string whole_name(const TaskLayout& layout, const Job& job, bool is_together) {
  return history_name(layout, toolchain_of(nullptr, job), false) +
         (is_together ? " with devices" : " alone");
}

/// What is saved up to start a kernel.
std::string account_of(const Task& task, const TaskLayout& layout) {
  if (!layout.kernel_is_generated) return std::string(layout.name);
  return fmt::format("{} {}", layout.name, std::hash<std::string_view>()(task.kernel().text));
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
    if (slot != nullptr && !stays) job.warn(why_not_on(*slot));
    if (!choice.split.empty())
      (stays ? able.split.emplace_back() : able.split[0]) += choice.split[at];
  }
  return able;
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

bool can_run(const DeviceSlot* slot, const TaskLayout& layout) {
  return slot == nullptr || ((!layout.needs_float64 || slot->device().info().float64) &&
                             (!layout.needs_solver || slot->device().has_solver()));
}

std::string why_not_on(const DeviceSlot& slot) {
  return fmt::format("{} has no {}; that work was done on the CPU", slot.id(),
                     slot.device().info().float64 ? "library for decompositions" : "float64");
}

Assignment Placement::estimate(const TaskLayout& layout, const Job& job,
                               const std::string& toolchain) {
  const bool is_cpu = toolchain == toolchain_of(nullptr, job);
  const auto threads = static_cast<double>(is_cpu ? cpu_threads(layout, job) : 1);
  const std::string name = history_name(layout, toolchain, is_cpu);
  Assignment worker;
  CostModel& costs = engine_.costs();
  const KernelPace pace = is_cpu ? KernelPace() : costs.kernel_pace(layout, toolchain);
  worker.filling_items = pace.filling_items;
  if (const auto slowness = engine_.history().typical(name)) {
    worker.cost.per_item = *slowness * layout.seconds_per_item;
    worker.cost.fixed = engine_.history().typical(name + " fixed").value_or(0);
    worker.cost_is_measured = true;
  } else if (is_cpu) {
    worker.cost.per_item = layout.seconds_per_item / threads;
  } else {
    const double per_byte = costs.seconds_per_byte(Lane::upload, toolchain);
    worker.cost.fixed =
        kGuessedLatencySeconds + per_byte * static_cast<double>(layout.shared_bytes);
    worker.cost.per_item = pace.seconds_per_item + per_byte *
                                                       static_cast<double>(layout.divided_bytes) /
                                                       static_cast<double>(layout.items);
  }
  const auto min_items =
      static_cast<double>(is_cpu ? std::min(layout.grain, layout.items) : pace.filling_items);
  worker.cost.chunk = worker.cost.per_item * threads * min_items;
  return worker;
}

Assignment Placement::estimate(const TaskLayout& layout, const Job& job, DeviceSlot* slot) {
  Assignment worker = estimate(layout, job, toolchain_of(slot, job));
  worker.slot = slot;
  return worker;
}

bool Placement::discovery_pays(const Task& task, const TaskLayout& layout, const Job& job,
                               const Cost& cpu) {
  const double alone = balance(layout.items, {cpu}).seconds;
  const double opening = engine_.costs().discovery_price();
  for (const std::string& toolchain : engine_.likely_devices()) {
    const double saving =
        alone - balance(layout.items, {cpu, estimate(layout, job, toolchain).cost}).seconds;
    const double startup = engine_.costs().startup_price(task, layout, toolchain, nullptr);
    if (engine_.savings().afford("opening " + toolchain, saving, opening + startup)) {
      engine_.savings().set(account_of(task, layout), startup);  // That part is still to be spent.
      return true;
    }
  }
  return engine_.savings().afford("opening", kRetestBudget * alone, opening);
}

/// A device's copies also take the CPU's time and bandwidth, which only the whole shows.
bool Placement::is_quicker_alone(const TaskLayout& layout, const Job& job, double retest) {
  const std::string name = whole_name(layout, job, true);
  const RecentSamples samples = engine_.history().samples(name);
  // The first divisions rest on guesses.
  const auto together = samples.size() >= 3 ? samples.typical() : std::nullopt;
  const auto alone = engine_.history().typical(whole_name(layout, job, false));
  return together && alone && *together > *alone &&
         !engine_.savings().afford(name, retest, (*together - *alone) * layout.seconds());
}

Division Placement::choose(const Task& task, const TaskLayout& layout, const Job& job,
                           const Assignment& cpu) {
  std::vector<Assignment> ready = {cpu};
  std::vector<Assignment> cold;
  for (DeviceSlot* slot : engine_.automatic_devices()) {
    if (!can_run(slot, layout) || slot->fault_of(task.kernel()) != nullptr) continue;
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
    if (engine_.savings().afford(
            account_of(task, layout), std::max(saving, retest),
            engine_.costs().startup_price(task, layout, toolchain, device.slot))) {
      candidates.push_back(device);
    }
  }

  Balance best = balance(layout.items, costs_of(candidates));
  if (best.shares[0] > 0 && best.shares[0] < 1 && is_quicker_alone(layout, job, retest)) {
    std::ranges::fill(best.shares, 0);
    best.shares[0] = 1;
  }
  const double one_item = 1 / static_cast<double>(layout.items);
  Division division;
  for (std::size_t at = 0; at < candidates.size(); ++at) {
    Assignment& worker = candidates[at];
    worker.share = best.shares[at];
    const bool is_cold = at >= ready.size();
    if (worker.share == 0 &&
        (is_cold || engine_.savings().afford("retest " + id_of(worker.slot), retest,
                                             worker.cost.fixed + worker.cost.chunk))) {
      worker.share = one_item;
    }
    // While a device compiles or shows its speed for the first time, the CPU stands by to steal.
    if (at > 0 && worker.share > 0 && (is_cold || !worker.cost_is_measured)) {
      candidates[0].share = std::max(candidates[0].share, one_item);
    }
  }
  std::ranges::copy_if(candidates, std::back_inserter(division.workers),
                       [](const Assignment& worker) { return worker.share > 0; });
  return division;
}

Division Placement::divide(const Task& task, const TaskLayout& layout, Job& job) {
  const DeviceChoice choice = layout.is_cpu_only ? DeviceChoice{.named = {nullptr}, .split = {}}
                                                 : able_devices(layout, job);
  Division division = share_out(task, layout, choice, job);
  if (division.workers.size() == 1 && division.workers[0].slot == nullptr) return division;
  division.cpu = estimate(layout, job, nullptr);
  division.is_demanded = !choice.named.empty() &&
                         (!choice.split.empty() || std::ranges::count(choice.named, nullptr) == 0);
  if (layout.turn) keep_whole(division, layout, job, choice.named.empty());
  return division;
}

void Placement::keep_whole(Division& division, const TaskLayout& layout, const Job& job,
                           bool is_automatic) {
  const std::size_t turn = layout.turn.value_or(0);
  if (!division.stealing) {
    division.workers = {whose_turn(division.workers, turn)};
    return;
  }
  division.stealing = false;
  const bool is_adaptive =
      engine_.sharing().config().is_everywhere(Policy::Kind::adaptive, job.options());
  const bool measures_cpu =
      is_adaptive && !division.is_demanded && !division.cpu.cost_is_measured && turn == 0;
  const double on_cpu = division.cpu.cost.alone(layout.items);
  std::vector<Assignment> devices;
  for (Assignment& worker : division.workers) {
    if (worker.slot == nullptr || measures_cpu) continue;
    const double loss = worker.cost.alone(layout.items) - on_cpu;
    worker.is_promising = !worker.cost_is_measured || loss < 0 ||
                          (is_automatic && engine_.savings().afford("whole on " + worker.slot->id(),
                                                                    kRetestBudget * on_cpu, loss));
    if (worker.is_promising || !is_automatic) devices.push_back(worker);
  }
  division.workers = devices.empty() ? std::vector{division.cpu} : devices;
  for (Assignment& worker : division.workers) worker.share = 1;
}

Division Placement::share_out(const Task& task, const TaskLayout& layout,
                              const DeviceChoice& choice, Job& job) {
  const bool is_tiny = cpu_guess(layout, job) < kAlwaysCpuSeconds;
  if ((choice.named.empty() && is_tiny) || choice.named == std::vector<DeviceSlot*>{nullptr}) {
    return on_cpu(layout, job);
  }
  if (!choice.named.empty()) {
    Division division{.workers = {}, .stealing = choice.split.empty()};
    for (std::size_t at = 0; at < choice.named.size(); ++at) {
      Assignment& worker = division.workers.emplace_back(estimate(layout, job, choice.named[at]));
      worker.share = division.stealing ? 1 / worker.cost.per_item : choice.split[at];
    }
    return division;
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

void Placement::learn(const TaskLayout& layout, const Division& division, const Job& job) {
  const bool used_a_device = std::ranges::any_of(
      division.workers, [](const Assignment& worker) { return worker.slot != nullptr; });
  if (!used_a_device && cpu_guess(layout, job) < kAlwaysCpuSeconds) return;

  CostHistory& history = engine_.history();

  for (const Assignment& worker : division.workers) {
    if (worker.items_done == 0) continue;
    const std::string toolchain = toolchain_of(worker.slot, job);
    engine_.costs().note_startup(layout, toolchain, worker.startup, worker.startup_seconds);
    // With fewer chunks than threads, the CPU's time shows one thread's speed, not all of theirs.
    double seconds = worker.working_seconds;
    if (worker.slot == nullptr) {
      const auto threads = static_cast<double>(cpu_threads(layout, job));
      seconds *=
          std::min(1.0, static_cast<double>(ceil_div(worker.items_done, layout.grain)) / threads);
    }
    const std::string name = history_name(layout, toolchain, worker.slot == nullptr);
    // A device that was not filled has been paid for as if it were.
    const auto items = static_cast<double>(std::max(worker.items_done, worker.filling_items));
    history.record(name, seconds / items / layout.seconds_per_item);
    if (worker.slot != nullptr) history.record(name + " fixed", worker.fixed_seconds);
  }
  double longest = 0;
  std::size_t on_cpu = 0;
  for (const Assignment& worker : division.workers) {
    longest = std::max(longest, worker.fixed_seconds + worker.working_seconds);
    if (worker.slot == nullptr) on_cpu = worker.items_done;
  }
  // Not a split that the user fixed, nor a device's retest.
  const bool is_together =
      division.stealing && on_cpu > 0 && on_cpu < layout.items - layout.items / 50;
  if (is_together || !used_a_device)
    history.record(whole_name(layout, job, is_together), longest / layout.seconds());
  if (used_a_device) history.save();
}

Division Placement::on_cpu(const TaskLayout& layout, const Job& job) {
  Assignment cpu;
  cpu.share = 1;
  cpu.cost.per_item = cpu_guess(layout, job) / static_cast<double>(layout.items);
  return {{cpu}};
}

}  // namespace inspan
