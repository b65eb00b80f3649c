#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "schedule/placement/streak.h"
#include "schedule/plan.h"

namespace inspan {

class Engine;

/// Where a plan runs.
struct Route {
  enum class Kind : std::uint8_t { cpu, device, divided };

  Kind kind = Kind::cpu;
  /// The device that takes it all. For a plan that is divided, one that its inputs move to first.
  DeviceSlot* slot = nullptr;
  bool is_demanded = false;  ///< The job left no choice.
};

/// Places whole plans. An upload is charged once over all its uses: the plans of a Streak add up
/// what a device would gain on them, and move when that has paid for the move. A streak that
/// begins as the last such one did is expected to go on as long.
class Router {
 public:
  explicit Router(Engine& engine) : engine_(engine) {}

  Route route(const Plan& plan, Job& job);
  /// Where the plan would probably put each task, and why, for a person. It changes no account.
  std::vector<std::string> forecast(const Plan& plan, Job& job);

 private:
  struct Traffic;
  struct Offer;

  Offer offer_of(const Plan& plan, const Traffic& traffic, const std::string& toolchain,
                 DeviceSlot* slot);
  std::vector<Offer> offers(const Plan& plan, const Traffic& traffic);
  /// Enters the plan in its streak's books. True if the streak should be on the device.
  bool has_earned(const Plan& plan, const Traffic& traffic, const Offer& offer);
  bool can_start(const Plan& plan, const Offer& offer, double earned, const std::string& account,
                 double extra_price);
  Route choose(const Plan& plan, Job& job);

  Engine& engine_;
  std::map<std::size_t, std::shared_ptr<Streak>> last_streaks_;  // By their first plan's signature.
};

}  // namespace inspan
