#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include "schedule/tasks/task.h"

namespace inspan {

struct Streams {
  /// Inputs of equally many bytes for each item. A device gets its range's part.
  std::vector<std::span<const std::byte>> sliced;
  /// An input that every item needs whole. It stays on the device if it fits; otherwise each
  /// range sees it in several pieces of whole elements, one launch for each.
  std::span<const std::byte> streamed;
  std::size_t streamed_element_bytes = 1;
  /// Equally many bytes for each item. On a device it is zero before a range's first launch.
  std::span<std::byte> output;
  /// Inputs that every item needs whole and at once. A device without room for them is passed over.
  std::vector<std::span<const std::byte>> whole{};
};

/// One range's data on a device. Each buffer begins with the range's first item.
struct DeviceChunk {
  Range items;
  std::vector<const DeviceBuffer*> sliced;
  const DeviceBuffer* streamed = nullptr;
  std::size_t streamed_elements = 0;
  const DeviceBuffer* output = nullptr;
  std::vector<const DeviceBuffer*> whole{};
};

/// A task whose data lives in the host's memory and only passes through a device.
class StreamedTask : public Task {
 public:
  [[nodiscard]] virtual Streams streams() = 0;
  [[nodiscard]] virtual Launch launch_for(const DeviceChunk& chunk) const = 0;

  /// Small tasks that between them take every path of the kernel. A device is trusted with the
  /// kernel once its output for each is the CPU's, bit for bit.
  [[nodiscard]] virtual std::vector<std::unique_ptr<StreamedTask>> known_answer_tasks(
      Job& job) const = 0;

  [[nodiscard]] std::unique_ptr<DeviceRunner> open_runner(DeviceSlot& slot, const Program& program,
                                                          Job& job) final;
  [[nodiscard]] bool passes_known_answers(DeviceSlot& slot, const Program& program,
                                          Job& trial) const final;

 protected:
  /// Fills in the bytes that the streams move.
  TaskLayout with_traffic(TaskLayout layout);
};

}  // namespace inspan
