#pragma once

#include <cstddef>
#include <vector>

#include "schedule/device_slot.h"
#include "schedule/stored_task.h"

namespace inspan {

/// The lane of a StoredTask. Arrays that fit stay on the device afterwards. Otherwise each piece
/// of the work is sent just the bytes that it reads, and its output comes back at once.
class ResidentLane final : public Lane {
 public:
  ResidentLane(DeviceSlot& slot, const Program& program, StoredTask& task, Job& job);
  ~ResidentLane() override;

  void run(Range items) override;

 private:
  struct Sent {
    Range bytes;
    Window window;
  };

  /// Whether that much is within the budget, with buffers for whole arrays or only for the items.
  [[nodiscard]] bool fits(Range items, bool whole) const;
  bool try_piece(Range items);
  void run_piece(Range items);
  Window window_on(std::size_t input, Range bytes);

  DeviceSlot& slot_;
  const Program& program_;
  StoredTask& task_;
  Job& job_;
  Workspace workspace_;
  std::size_t most_items_ = 0;   // In one piece.
  std::size_t least_items_ = 0;  // Smaller pieces would spend their time on transfers.
  bool keeps_arrays_ = true;
  std::vector<Sent> sent_;  // The last window on each input, which the next piece may need too.
};

}  // namespace inspan
