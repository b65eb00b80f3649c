#pragma once

#include <cstddef>
#include <memory>
#include <vector>

#include "schedule/device_slot.h"
#include "schedule/placement/cost_model.h"
#include "schedule/tasks/task.h"

namespace inspan {

/// Queues ranges of one task on one device, in pieces that fit its memory and do not run long.
/// Arrays that fit stay on the device afterwards. Otherwise each piece is sent just the bytes that
/// it reads, and its output comes back. For one thread.
class DeviceRunner {
 public:
  enum class Purpose : bool { work, trial };

  DeviceRunner(DeviceSlot& slot, const Program& program, Task& task, const TaskLayout& layout,
               Job& job, Purpose purpose = Purpose::work);

  /// Sends what all items read, if it fits, and gives the seconds until it was there. So that is
  /// not taken for the cost of the first few.
  double bring_shared_inputs();
  /// Advances the job. Throws out_of_memory if the items cannot be made to fit.
  void queue(Range items);
  /// Waits for the outputs that go to the host, if any do.
  void finish();
  /// Fewer items than this take as long, as they leave some of the device idle.
  [[nodiscard]] std::size_t filling_items() const { return pace_.filling_items; }

 private:
  friend DevicePiece;
  struct Timing;

  struct Sent {
    Range bytes;
    BufferView window;
  };

  /// Where a piece writes an output.
  struct Target {
    Range bytes;
    BufferView view{};
    bool is_resident = false;
    std::shared_ptr<const void> wrapped{};
  };

  struct Returning {
    Commands::Download download;
    std::size_t output = 0;
    Target target;
  };

  [[nodiscard]] std::size_t piece_items() const;
  /// Whether that much is within the budget, with buffers for whole arrays or only for the items.
  [[nodiscard]] bool fits(Range items, bool whole) const;
  [[nodiscard]] bool can_stay(Range bytes) const;
  void learn_pace(bool waits);
  bool try_piece(Range items);
  void queue_piece(Range items);
  BufferView bring(Storage& storage, Range bytes);
  BufferView view_on(std::size_t input, Range bytes);
  Target target_for(std::size_t output, Range bytes);
  void send_back(std::size_t output, const Target& target);
  void receive_oldest();
  /// Counts a command of so many threads in the piece in hand.
  Stopwatch note_command(std::size_t threads);

  DeviceSlot& slot_;
  const Program& program_;
  Task& task_;
  const TaskLayout& layout_;
  Job& job_;
  Purpose purpose_;
  KernelPace pace_;
  std::size_t max_items_;  // That memory allows in one piece.
  std::size_t probe_items_;
  std::size_t room_;
  bool keeps_arrays_ = true;
  bool has_made_room_ = false;
  SmallVector<Sent, 4> sent_;  // The last window on each input, which the next piece may need too.
  std::vector<Returning> returning_;
  std::size_t returning_bytes_ = 0;
  // Of the piece in hand.
  std::size_t widest_launch_ = 0;
  std::size_t last_brought_ = 0;  // The most at a time, by DevicePiece::bring.
  std::shared_ptr<Timing> timing_;
};

}  // namespace inspan
