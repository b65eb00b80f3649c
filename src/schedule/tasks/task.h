#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "core/job.h"
#include "core/memory/small_vector.h"
#include "core/numbers.h"
#include "device/device.h"
#include "schedule/storage.h"

namespace inspan {

class DeviceRunner;
class Task;

using OutputStorages = SmallVector<StoragePtr, 1>;

/// What the executor must know to place a task and split it.
struct TaskLayout {
  /// Names the task in progress reports, profiles and the cost history. A string literal.
  std::string_view name;
  /// The work is this many items of about equal cost. Any range of them can run on its own.
  std::size_t items = 0;
  /// On the CPU, ranges of a multiple of this run best.
  std::size_t grain = 1;
  /// A guess for one CPU thread. Measurements correct it, so it need only grow as the work does.
  double seconds_per_item = 0;

  /// What a device must be sent or send back: bytes that divide among the items, and that do not.
  std::size_t divided_bytes = 0;
  std::size_t shared_bytes = 0;
  std::size_t scratch_bytes = 0;  ///< What it holds on a device besides.
  Residency input = Residency::host;
  bool output_stays = false;  ///< On the device that made it.

  bool needs_float64 = false;
  bool needs_solver = false;         ///< See Device::has_solver.
  bool kernel_is_generated = false;  ///< So tasks of one name have many kernels.

  /// Its kernel takes buffers that begin with a piece's first item, and indexes them with 32 bits.
  bool counts_from_piece = false;
  /// No kernel can take it, so it runs on the CPU whatever the job names.
  bool is_cpu_only = false;
  /// Set for one of a series of tasks that run side by side, such as a video's frames: its number
  /// in the series. It is not split, but goes whole to the CPU or to one device.
  std::optional<std::size_t> turn{};

  [[nodiscard]] std::size_t held_bytes() const {
    return divided_bytes + shared_bytes + scratch_bytes;
  }
  [[nodiscard]] double seconds() const { return seconds_per_item * static_cast<double>(items); }
};

/// A device's buffer that holds an array from the byte `first` on.
struct BufferView {
  std::shared_ptr<DeviceBuffer> buffer;
  std::size_t first = 0;

  /// The array's index of the buffer's first element.
  [[nodiscard]] std::int64_t origin(std::size_t element_bytes) const {
    return static_cast<std::int64_t>(first / element_bytes);
  }
  /// The buffer's index of an element of the array.
  [[nodiscard]] std::int64_t index_of(std::size_t element, std::size_t element_bytes) const {
    return static_cast<std::int64_t>(element) - origin(element_bytes);
  }
  /// Where a byte of the array is.
  [[nodiscard]] BufferPlace place_of(std::size_t byte) const {
    return {buffer.get(), byte - first};
  }
};

/// Some of a task's items on a device, with what they read on its way there. Commands are queued.
class DevicePiece {
 public:
  explicit DevicePiece(DeviceRunner& runner) : runner_(runner) {}

  Range items;
  SmallVector<BufferView, 4> inputs;
  SmallVector<BufferView, 1> outputs;

  [[nodiscard]] Job& job() const;

  /// Uninitialised memory, and a copy of numbers. Both last as long as the piece.
  DeviceBuffer& scratch(std::size_t bytes);
  const DeviceBuffer& table(std::span<const std::int64_t> numbers);
  /// More than Task::reads told of. It is there for as long as the view is held.
  BufferView bring(Storage& storage, Range bytes);
  /// How much may be brought at a time.
  [[nodiscard]] std::size_t room() const;

  void zero(DeviceBuffer& buffer, std::size_t bytes);
  void launch(Launch launch);
  /// Null unless a library can do it, and has given the task's known answers.
  [[nodiscard]] std::shared_ptr<const Routine> routine(const RoutineCall& call) const;
  /// It gets its workspace too. `threads` is what a kernel would have for the piece.
  void run(std::shared_ptr<const Routine> routine, SmallVector<BufferPlace, 4> places,
           std::size_t threads);
  /// Waits for the commands so far. For a result whose size only the device knows.
  void read(std::span<std::byte> to, const DeviceBuffer& from, std::size_t offset);

 private:
  DeviceRunner& runner_;
  std::vector<std::shared_ptr<DeviceBuffer>> scratch_;
  DeviceBuffer* workspace_ = nullptr;  // Routines run one after another, so they share it.
  std::size_t workspace_bytes_ = 0;
};

/// Some of a task's items on the CPU. The pointers are to each array's first byte.
struct HostPiece {
  Range items;
  std::vector<const std::byte*> inputs;
  SmallVector<std::byte*, 1> outputs;

  template <class T>
  [[nodiscard]] const T* input(std::size_t index) const {
    return reinterpret_cast<const T*>(inputs[index]);
  }
};

/// Makes a task like another, between these arrays.
using Remake = std::function<std::unique_ptr<Task>(std::vector<StoragePtr> inputs,
                                                   OutputStorages outputs, const Job& job)>;

/// The only thing that is scheduled: work from Storages to Storages. Inputs go to a device only if
/// they are not there yet, and the outputs stay where they are made. Threads call it at once, for
/// ranges that do not overlap.
class Task {
 public:
  Task(std::vector<StoragePtr> inputs, StoragePtr output)
      : inputs_(std::move(inputs)), outputs_{std::move(output)} {}
  Task(std::vector<StoragePtr> inputs, OutputStorages outputs)
      : inputs_(std::move(inputs)), outputs_(std::move(outputs)) {}
  Task(const Task&) = delete;
  Task& operator=(const Task&) = delete;
  virtual ~Task() = default;

  [[nodiscard]] const std::vector<StoragePtr>& inputs() const { return inputs_; }
  [[nodiscard]] const OutputStorages& outputs() const { return outputs_; }
  /// The first.
  [[nodiscard]] const StoragePtr& output() const { return outputs_[0]; }

  /// For outputs that the host is waiting for: their way back is part of the task.
  void send_output_to_host() { output_stays_ = false; }
  [[nodiscard]] bool output_stays() const { return output_stays_; }
  /// Without one, outputs that stay on a device are lost with it.
  [[nodiscard]] virtual Remake remake() const { return remake_; }
  /// False if what `remake` gives holds its inputs itself.
  [[nodiscard]] virtual bool remakes_from_inputs() const { return true; }
  void set_remake(Remake remake) { remake_ = std::move(remake); }

  [[nodiscard]] virtual TaskLayout layout() = 0;
  /// Bytes that cover what the items read of an input; by default all.
  [[nodiscard]] virtual Range reads(std::size_t input, Range items) const;
  /// Whether every item needs all of an input.
  [[nodiscard]] virtual bool is_shared(std::size_t input) const;
  /// The bytes of an output that the items write, every one of them.
  [[nodiscard]] virtual Range writes(std::size_t output, Range items) const = 0;
  /// What the items will ask of DevicePiece::scratch.
  [[nodiscard]] virtual std::size_t scratch_bytes(Range /*items*/) const { return 0; }

  /// Writes the range's whole output, whatever a failed device left there.
  virtual void compute(const HostPiece& piece, Job& job) = 0;
  virtual void compute(DevicePiece& piece) const = 0;
  void run_on_cpu(Range items, Job& job);

  [[nodiscard]] virtual KernelSource kernel() const = 0;
  /// Whether the device gives the CPU's answers to small problems. `trial` is the job for them.
  [[nodiscard]] virtual bool passes_known_answers(DeviceSlot& slot, const Program& program,
                                                  Job& trial) const = 0;
  /// The outputs one after another, for such a check.
  [[nodiscard]] std::vector<std::byte> answer_on_cpu(Job& trial);
  [[nodiscard]] std::vector<std::byte> answer_on(DeviceSlot& slot, const Program& program,
                                                 Job& trial);
  /// Whether those two are the same, bit for bit.
  [[nodiscard]] bool agrees_on(DeviceSlot& slot, const Program& program, Job& trial);

 protected:
  /// Fills in the bytes that must move, and where they are.
  [[nodiscard]] TaskLayout with_traffic(TaskLayout layout) const;

 private:
  [[nodiscard]] std::vector<std::byte> output_bytes() const;

  std::vector<StoragePtr> inputs_;
  OutputStorages outputs_;
  bool output_stays_ = true;
  Remake remake_;
};

/// The numbers in an answer.
template <class Number>
std::vector<Number> as_vector(const std::vector<std::byte>& bytes) {
  std::vector<Number> numbers(bytes.size() / sizeof(Number));
  std::memcpy(numbers.data(), bytes.data(), bytes.size());
  return numbers;
}

}  // namespace inspan
