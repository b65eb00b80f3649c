#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string_view>
#include <vector>

#include "core/job.h"
#include "core/numbers.h"
#include "device/device.h"

namespace inspan {

/// What the executor must know to split a task and move its data.
struct TaskLayout {
  /// Names the task in progress reports, profiles and the cost history. A string literal.
  std::string_view name;
  /// The work is this many items of about equal cost. Any range of them can run on its own.
  std::size_t items = 0;
  /// On the CPU, ranges of a multiple of this run best.
  std::size_t grain = 1;
  /// A guess for one CPU thread. Measurements correct it, so it need only grow as the work does.
  double seconds_per_item = 0;

  /// Inputs of equally many bytes for each item. A device gets its range's part.
  std::vector<std::span<const std::byte>> sliced;
  /// An input that every item needs whole. It stays on the device if it fits; otherwise each
  /// range sees it in several pieces of whole elements, one launch for each.
  std::span<const std::byte> streamed;
  std::size_t streamed_element_bytes = 1;
  /// Equally many bytes for each item. On a device it is zero before a range's first launch.
  std::span<std::byte> output;
};

/// One range's data on a device. Each buffer begins with the range's first item.
struct DeviceChunk {
  Range items;
  std::vector<const DeviceBuffer*> sliced;
  const DeviceBuffer* streamed = nullptr;
  std::size_t streamed_elements = 0;
  const DeviceBuffer* output = nullptr;
};

/// The only thing that is scheduled. Threads call it at once, for ranges that do not overlap.
class Task {
 public:
  Task() = default;
  Task(const Task&) = delete;
  Task& operator=(const Task&) = delete;
  virtual ~Task() = default;

  [[nodiscard]] virtual TaskLayout layout() = 0;

  /// Writes the range's whole output, whatever a failed device left there.
  virtual void run_on_cpu(Range items, Job& job) = 0;

  [[nodiscard]] virtual KernelSource kernel() const = 0;
  [[nodiscard]] virtual Launch launch_for(const DeviceChunk& chunk) const = 0;

  /// Small tasks that between them take every path of the kernel. A device is trusted with the
  /// kernel once its output for each is the CPU's, bit for bit.
  [[nodiscard]] virtual std::vector<std::unique_ptr<Task>> known_answer_tasks(Job& job) const = 0;
};

}  // namespace inspan
