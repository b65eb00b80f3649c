#pragma once

#include <map>
#include <vector>

#include "schedule/placement/placement.h"
#include "schedule/tokens/config.h"

namespace inspan {

/// Gets the tokens for one task's plan, and gives the CPU the work of each device that has none.
class Admission {
 public:
  Admission(const TaskLayout& layout, Job& job, Plan& plan);

  // Each of these is for the worker's own thread.
  bool take_token(const Assignment& worker);
  /// False if its token lapsed while the process was stopped, and there is no other.
  bool keep_token(const Assignment& worker);
  void release(const Assignment& worker);

  /// When the task has ended.
  void report_refusals() const;

 private:
  void choose_one();
  void admit_each();
  [[nodiscard]] Policy policy_for(const DeviceSlot& slot) const;
  /// The seconds that one core needs for so many items; 0 if that was never measured.
  [[nodiscard]] double work_of(std::size_t items) const;

  const TaskLayout& layout_;
  Job& job_;
  Plan& plan_;
  std::map<const DeviceSlot*, Token> tokens_;
  std::vector<DeviceSlot*> refusers_;
};

}  // namespace inspan
