#pragma once

#include <cstddef>

#include "schedule/device_slot.h"
#include "schedule/tasks/streamed_task.h"

namespace inspan {

/// The runner of a StreamedTask.
class StreamingRunner final : public DeviceRunner {
 public:
  /// Uploads what all items share, if it fits.
  StreamingRunner(DeviceSlot& slot, const Program& program, StreamedTask& task, Job& job,
                  std::size_t budget);
  ~StreamingRunner() override;

  void run(Range items) override;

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
  StreamedTask& task_;
  Job& job_;
  TaskLayout layout_;
  Streams streams_;
  Workspace workspace_;
  std::size_t budget_;
  std::size_t item_bytes_ = 0;
  std::size_t max_items_ = 0;           // In one piece.
  std::size_t max_streamed_bytes_ = 0;  // On the device at once.
  std::size_t whole_bytes_ = 0;
  bool streamed_is_resident_ = false;
  bool whole_is_resident_ = false;
};

}  // namespace inspan
