#pragma once

#include <cstddef>

#include "schedule/device_slot.h"
#include "schedule/task.h"

namespace inspan {

/// Runs ranges of one task on one device, in pieces that fit a memory budget. For one thread.
class DeviceLane {
 public:
  /// Uploads what all items share, if it fits.
  DeviceLane(DeviceSlot& slot, const Program& program, Task& task, Job& job, std::size_t budget);
  DeviceLane(const DeviceLane&) = delete;
  DeviceLane& operator=(const DeviceLane&) = delete;
  ~DeviceLane();

  /// Fills the task's output for these items. Throws out_of_memory if not even one item fits.
  void run(Range items);

 private:
  template <class Step>
  void with_less_memory_until_it_fits(const Step& step);
  void plan_memory();
  void run_piece(Range items);
  DeviceBuffer& buffer(std::size_t index, std::size_t bytes);
  DeviceBuffer& upload(std::size_t index, std::span<const std::byte> bytes);
  void launch(const DeviceChunk& chunk);

  DeviceSlot& slot_;
  const Program& program_;
  Task& task_;
  Job& job_;
  TaskLayout layout_;
  Workspace workspace_;
  std::size_t budget_;
  std::size_t item_bytes_ = 0;
  std::size_t most_items_ = 0;           // In one piece.
  std::size_t most_streamed_bytes_ = 0;  // On the device at once.
  bool streamed_is_resident_ = false;
};

}  // namespace inspan
