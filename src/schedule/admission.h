#pragma once

#include <map>
#include <vector>

#include "schedule/placement/placement.h"
#include "schedule/tokens/config.h"

namespace inspan {

/// Gets the tokens for one Division, and gives the CPU the work of each device that has none.
class Admission {
 public:
  /// A task that is longer on the CPU keeps asking for the devices that refused it.
  static constexpr double kSecondsWorthJoining = 0.25;

  Admission(const TaskLayout& layout, Job& job, Division& division);
  Admission(const Admission&) = delete;
  Admission& operator=(const Admission&) = delete;
  /// Tokens that were not released stay held until the commands queued so far have ended.
  ~Admission();

  // Each of these is for the worker's own thread.
  bool take_token(const Assignment& worker);
  /// False if its token lapsed while the process was stopped, and there is no other.
  bool keep_token(const Assignment& worker);
  /// Once the device has passed the fence.
  void release(const Assignment& worker, const Fence& until);

  /// When the task has ended.
  void report_refusals() const;

 private:
  void choose_one();
  void admit_each();
  [[nodiscard]] Policy policy_for(const DeviceSlot& slot) const;
  /// The seconds that one core needs for so many items.
  [[nodiscard]] double work_of(std::size_t items) const;

  const TaskLayout& layout_;
  Job& job_;
  Division& division_;
  std::map<DeviceSlot*, Lease> leases_;
  std::vector<DeviceSlot*> refusers_;
};

}  // namespace inspan
