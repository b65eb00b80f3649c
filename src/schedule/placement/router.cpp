#include "schedule/placement/router.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <mutex>
#include <unordered_map>

#include "core/system/per_process.h"
#include "schedule/engine.h"

namespace inspan {

namespace {

constexpr double kLaunchSeconds = 8e-6;
constexpr double kWaitSeconds = 30e-6;
/// A task that is shorter on the CPU gains nothing from being divided.
constexpr double kShortestDividedSeconds = 2e-3;
/// An input this much smaller than the largest, such as a table, ties no plans together.
constexpr std::size_t kMinorInput = 8;
constexpr std::size_t kMaxSignatures = 4096;

struct StreakBooks {
  std::mutex mutex;
};

double real_bytes(std::size_t bytes) {
  return static_cast<double>(bytes);
}

/// One task, whose end the host waits for anyway.
bool is_lone(const Plan& plan) {
  return plan.tasks.size() == 1 && !plan.tasks[0].layout.output_stays;
}

bool runs_on(const PlannedTask& planned, DeviceSlot* slot) {
  return planned.suits_devices() && can_run(slot, planned.layout) &&
         (slot == nullptr || slot->fault_of(planned.task->kernel()) == nullptr);
}

bool is_too_short(const Plan& plan, const Job& job) {
  double seconds = 0;
  for (const PlannedTask& planned : plan.tasks) {
    seconds += cpu_guess(planned.layout, job);
    if (planned.layout.input == Residency::device) return false;
  }
  return seconds < CostModel::kAlwaysCpuSeconds;
}

std::size_t signature_of(const Plan& plan) {
  std::size_t hash = 0;
  for (const PlannedTask& planned : plan.tasks) {
    const TaskLayout& layout = planned.layout;
    for (const std::size_t word :
         {std::hash<std::string_view>()(layout.name), layout.items,
          static_cast<std::size_t>(std::ilogb(layout.seconds_per_item) * 2 +
                                   (layout.output_stays ? 1 : 0))}) {
      hash = (hash ^ word) * 0x9E3779B97F4A7C15 + (hash >> 29);
    }
  }
  return hash;
}

}  // namespace

/// What a plan takes from outside and leaves behind, and what it costs on the CPU.
struct Router::Traffic {
  Traffic(const Plan& plan, Engine& engine, const Job& job) {
    std::unordered_map<const Storage*, bool> is_left;  // Of every array met so far.
    for (const PlannedTask& planned : plan.tasks) {
      for (const StoragePtr& input : planned.task->inputs()) {
        if (is_left.insert_or_assign(input.get(), false).second) inputs.push_back(input.get());
      }
      for (const StoragePtr& output : planned.task->outputs())
        is_left[output.get()] = planned.layout.output_stays && planned.suits_devices();
      TaskLayout from_host = planned.layout;
      from_host.input = Residency::host;
      const Assignment cpu = engine.placement().estimate(from_host, job, nullptr);
      cpu_seconds += task_seconds.emplace_back(cpu.cost.alone(from_host.items));
      cpu_is_measured = cpu_is_measured || cpu.cost_is_measured;
    }
    // NOLINTNEXTLINE(bugprone-nondeterministic-pointer-iteration-order): a sum has none.
    for (const auto& [storage, stays] : is_left) left_bytes += stays ? storage->bytes() : 0;
    for (const Storage* input : inputs) stranded_bytes += input->stranded_bytes();
  }

  std::vector<Storage*> inputs;
  std::vector<double> task_seconds;
  double cpu_seconds = 0;
  bool cpu_is_measured = false;
  std::size_t stranded_bytes = 0;  ///< Of the inputs, that only devices have.
  std::size_t left_bytes = 0;
};

/// What the plan costs on one device, in seconds.
struct Router::Offer {
  DeviceSlot* slot = nullptr;  ///< Null if its driver is not open.
  std::string toolchain;
  double running = 0;  ///< With its inputs there.
  bool is_measured = true;
  double byte_up = 0;
  double byte_down = 0;
  double moving_in = 0;   ///< The inputs that are not there.
  double moving_out = 0;  ///< What the CPU would have to fetch, were it to run the plan.
};

Router::Offer Router::offer_of(const Plan& plan, const Traffic& traffic,
                               const std::string& toolchain, DeviceSlot* slot) {
  CostModel& costs = engine_.costs();
  Offer offer{slot, toolchain};
  offer.byte_up = costs.seconds_per_byte(Lane::upload, toolchain);
  offer.byte_down = costs.seconds_per_byte(Lane::download, toolchain);
  for (std::size_t at = 0; at < plan.tasks.size(); ++at) {
    const PlannedTask& planned = plan.tasks[at];
    std::size_t read = 0;
    std::size_t written = 0;
    for (const StoragePtr& input : planned.task->inputs()) read += input->bytes();
    for (const StoragePtr& output : planned.task->outputs()) written += output->bytes();
    if (!runs_on(planned, slot)) {
      offer.running += traffic.task_seconds[at];
      if (!planned.is_host_work)
        offer.running +=
            kWaitSeconds + offer.byte_down * real_bytes(read) + offer.byte_up * real_bytes(written);
      continue;
    }
    const KernelPace pace = costs.kernel_pace(planned.layout, toolchain);
    offer.running +=
        std::max(kLaunchSeconds, pace.seconds_per_item * static_cast<double>(planned.layout.items));
    if (!planned.layout.output_stays)
      offer.running += kWaitSeconds + offer.byte_down * real_bytes(written);
    offer.is_measured = offer.is_measured && pace.is_measured;
  }
  for (const Storage* input : traffic.inputs) {
    const std::size_t there = slot != nullptr ? input->bytes_on(*slot) : 0;
    offer.moving_in += offer.byte_up * real_bytes(input->bytes() - there) +
                       offer.byte_down * real_bytes(input->stranded_bytes(slot));
  }
  if (traffic.stranded_bytes > 0)
    offer.moving_out = kWaitSeconds + offer.byte_down * real_bytes(traffic.stranded_bytes);
  return offer;
}

/// The best first.
std::vector<Router::Offer> Router::offers(const Plan& plan, const Traffic& traffic) {
  std::vector<Offer> all;
  if (engine_.has_opened_all()) {
    std::vector<DeviceSlot*> slots = engine_.automatic_devices();
    // Of devices that are alike, the emptiest.
    if (slots.size() > 1 && traffic.stranded_bytes == 0) {
      std::map<DeviceSlot*, std::size_t> holders;
      for (DeviceSlot* slot : slots) holders[slot] = slot->gate().holder_count();
      std::ranges::stable_sort(slots, {}, [&](DeviceSlot* slot) { return holders[slot]; });
    }
    for (DeviceSlot* slot : slots) {
      if (std::ranges::none_of(plan.tasks,
                               [&](const PlannedTask& planned) { return runs_on(planned, slot); }))
        continue;
      all.push_back(offer_of(plan, traffic, slot->device().toolchain(), slot));
    }
  } else {
    for (const std::string& toolchain : engine_.likely_devices())
      all.push_back(offer_of(plan, traffic, toolchain, nullptr));
  }
  std::ranges::stable_sort(all, {},
                           [](const Offer& offer) { return offer.running + offer.moving_in; });
  return all;
}

bool Router::has_earned(const Plan& plan, const Traffic& traffic, const Offer& offer) {
  std::size_t largest = 0;
  std::size_t input_bytes = 0;
  for (const Storage* input : traffic.inputs) {
    largest = std::max(largest, input->bytes());
    input_bytes += input->bytes();
  }
  const auto is_major = [&](const Storage* input) {
    return input->bytes() >= largest / kMinorInput;
  };

  const std::scoped_lock lock(per_process<StreakBooks>().mutex);
  std::shared_ptr<Streak> streak;
  double fresh = 0;  // Uploading what no plan has met before.
  for (const Storage* input : traffic.inputs) {
    const std::shared_ptr<Streak>& own = input->streak();
    if (!is_major(input)) continue;
    if (own == nullptr && input->residency() == Residency::host)
      fresh += offer.byte_up * real_bytes(input->bytes());
    if (own != nullptr && (streak == nullptr || own->plans > streak->plans)) streak = own;
  }

  double gain = traffic.cpu_seconds - offer.running;
  // Until the data is on the device, a move must also pay for the way back.
  double toll = offer.moving_in - offer.moving_out +
                (traffic.stranded_bytes > 0 ? 0 : offer.byte_down * real_bytes(traffic.left_bytes));
  if (streak != nullptr) {
    gain -= fresh;  // A loop that takes new data at each step pays for it at each.
    toll -= fresh;
  } else {
    streak = std::make_shared<Streak>();
    if (last_streaks_.size() > kMaxSignatures) last_streaks_.clear();
    const std::shared_ptr<Streak> last = std::exchange(last_streaks_[signature_of(plan)], streak);
    if (last != nullptr && gain > 0 &&
        last->gain - offer.byte_down * real_bytes(last->bytes_read) > offer.moving_in)
      streak->credit = toll;
  }

  const std::size_t read = streak->bytes_read;
  streak->credit +=
      gain - offer.byte_down * real_bytes(read - std::exchange(streak->bytes_charged, read));
  const bool is_earned = streak->credit >= toll;
  // So a streak that turns moves back, or on, after a loss of about what the move costs.
  streak->price = std::max(
      streak->price, kWaitSeconds + (offer.byte_up + offer.byte_down) *
                                        real_bytes(std::max(input_bytes, traffic.left_bytes)));
  streak->credit = std::clamp(streak->credit, -streak->price, 2 * streak->price);
  streak->gain += gain;
  ++streak->plans;
  for (Storage* input : traffic.inputs) {
    if (is_major(input)) input->join(streak, false);
  }
  for (const PlannedTask& planned : plan.tasks) {
    for (const StoragePtr& output : planned.task->outputs())
      output->join(streak, planned.layout.output_stays && planned.suits_devices());
  }
  return is_earned &&
         (streak->plans > 1 || !is_lone(plan) || traffic.cpu_seconds < kShortestDividedSeconds);
}

/// Whether what is saved up pays for the kernels that are not ready.
bool Router::can_start(const Plan& plan, const Offer& offer, double earned,
                       const std::string& account, double extra_price) {
  std::vector<std::string_view> cold;
  double price = 0;
  for (const PlannedTask& planned : plan.tasks) {
    if (!runs_on(planned, offer.slot)) continue;
    const KernelSource source = planned.task->kernel();
    if ((offer.slot != nullptr && offer.slot->trusted_program(source) != nullptr) ||
        std::ranges::count(cold, source.text) > 0)
      continue;
    cold.push_back(source.text);
    price +=
        engine_.costs().startup_price(*planned.task, planned.layout, offer.toolchain, offer.slot);
  }
  if (price + extra_price == 0) return true;
  if (!engine_.savings().afford(account, earned, price + extra_price)) return false;
  if (extra_price > 0) engine_.savings().set("kernels", price);  // That part is still to be spent.
  return true;
}

Route Router::choose(const Plan& plan, Job& job) {
  if (is_too_short(plan, job) || (engine_.has_opened_all() && !engine_.has_automatic_device()))
    return {};
  const Traffic traffic(plan, engine_, job);
  const bool may_divide = is_lone(plan) && traffic.stranded_bytes == 0 &&
                          traffic.cpu_seconds >= kShortestDividedSeconds;
  if (may_divide && !engine_.has_opened_all()) return {Route::Kind::divided};

  const double retest = CostModel::kRetestBudget * traffic.cpu_seconds;
  std::vector<Offer> all = offers(plan, traffic);
  const bool is_earned = !all.empty() && has_earned(plan, traffic, all[0]);
  const auto earned_by = [&](const Offer& offer) {
    return is_earned ? std::max(retest, traffic.cpu_seconds + offer.moving_out - offer.running)
                     : retest;
  };
  if (!engine_.has_opened_all()) {
    const double opening = engine_.costs().discovery_price();
    if (!(is_earned ? can_start(plan, all[0], earned_by(all[0]), "opening", opening)
                    : engine_.savings().afford("opening again", retest, opening)))
      return {};
    const ProfileScope scope(job.profiler(), "open drivers", "cpu", Activity::setup);
    engine_.automatic_devices();
    all = offers(plan, traffic);
  }
  if (all.empty()) return {};

  const Offer& best = all[0];
  if (may_divide) {
    const bool is_warm = best.slot->trusted_program(plan.tasks[0].task->kernel()) != nullptr;
    return {Route::Kind::divided, is_earned && is_warm ? best.slot : nullptr};
  }
  // One measurement may have been unlucky.
  const double loss = best.running + best.moving_in +
                      best.byte_down * real_bytes(traffic.left_bytes) - traffic.cpu_seconds;
  const bool is_retried = !is_earned && best.running > traffic.cpu_seconds &&
                          engine_.savings().afford("plans on " + best.slot->id(), retest, loss);
  if (!(is_earned || is_retried) || !can_start(plan, best, earned_by(best), "kernels", 0))
    return {};
  return {Route::Kind::device, best.slot};
}

Route Router::route(const Plan& plan, Job& job) {
  if (std::ranges::none_of(plan.tasks, &PlannedTask::suits_devices)) return {};
  std::optional<DeviceChoice> looked_up;
  const DeviceChoice& choice =
      plan.devices ? *plan.devices : looked_up.emplace(permitted_devices(job));
  if (choice.lacks_device)
    job.warn("the policy is gpu-always, but the work was done on the CPU: " +
             engine_.why_no_device());
  if (choice.named.empty())
    return plan.tasks[0].layout.turn ? Route{Route::Kind::divided} : choose(plan, job);
  if (choice.named.size() == 1 && choice.named[0] == nullptr) return {};
  if (choice.named.size() > 1 || is_lone(plan)) return {Route::Kind::divided};
  return {Route::Kind::device, choice.named[0], true};
}

std::vector<std::string> Router::forecast(const Plan& plan, Job& job) {
  std::string verdict;
  DeviceSlot* slot = nullptr;
  if (permitted_devices(job).named.empty() && !plan.tasks.empty()) {
    const Traffic traffic(plan, engine_, job);
    if (is_too_short(plan, job)) {
      verdict = "cpu: too short to send to a device";
    } else if (!is_lone(plan) || traffic.stranded_bytes > 0 ||
               traffic.cpu_seconds < kShortestDividedSeconds) {
      engine_.automatic_devices();
      verdict = "cpu: there is no other device that 'auto' may use for it";
      if (const std::vector<Offer> all = offers(plan, traffic); !all.empty()) {
        const Offer& best = all[0];
        slot = best.slot;
        const double on_cpu = traffic.cpu_seconds + best.moving_out;
        const auto basis = [](bool is_measured) { return is_measured ? "measured" : "guessed"; };
        std::string place = "cpu";
        if (best.running < traffic.cpu_seconds)
          place += ", until repeats have paid for moving to " + slot->id();
        if (best.running + best.moving_in < on_cpu)
          place = slot->id() + ", once repeats have paid for compiling";
        verdict =
            fmt::format("{}: all kernels, with transfers, cpu {:.3g} ms ({}), {} {:.3g} ms ({})",
                        place, 1e3 * on_cpu, basis(traffic.cpu_is_measured), slot->id(),
                        1e3 * (best.running + best.moving_in), basis(best.is_measured));
      }
    }
  }
  std::vector<std::string> lines;
  for (const PlannedTask& planned : plan.tasks) {
    if (planned.is_host_work) {
      lines.emplace_back("cpu: it only finishes a few numbers for the host");
    } else if (verdict.empty() || planned.layout.is_cpu_only) {
      lines.push_back(engine_.placement().forecast(planned.layout, job));
    } else {
      lines.push_back(runs_on(planned, slot) ? verdict
                                             : fmt::format("cpu: {} cannot run it", id_of(slot)));
    }
  }
  return lines;
}

}  // namespace inspan
