#pragma once

#include <cstddef>
#include <vector>

#include "schedule/device_slot.h"
#include "schedule/tasks/stored_task.h"

namespace inspan {

/// The runner of a StoredTask. Arrays that fit stay on the device afterwards. Otherwise each piece
/// of the work is sent just the bytes that it reads, and its output comes back at once.
class ResidentRunner final : public DeviceRunner {
 public:
  ResidentRunner(DeviceSlot& slot, const Program& program, StoredTask& task, Job& job);
  ~ResidentRunner() override;

  void run(Range items) override;

 private:
  struct Sent {
    Range bytes;
    BufferView window;
  };

  /// Whether that much is within the budget, with buffers for whole arrays or only for the items.
  [[nodiscard]] bool fits(Range items, bool whole) const;
  bool try_piece(Range items);
  void run_piece(Range items);
  BufferView view_on(std::size_t input, Range bytes);
  BufferView room_for(std::size_t output, Range bytes);
  void finish(std::size_t output, Range bytes, const BufferView& view);

  DeviceSlot& slot_;
  const Program& program_;
  StoredTask& task_;
  Job& job_;
  Workspace workspace_;
  std::size_t max_items_ = 0;  // In one piece.
  std::size_t min_items_ = 0;  // Smaller pieces would spend their time on transfers.
  bool keeps_arrays_ = true;
  std::vector<Sent> sent_;  // The last window on each input, which the next piece may need too.
};

}  // namespace inspan
