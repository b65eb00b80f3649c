#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <vector>

#include "core/memory/small_vector.h"
#include "schedule/storage.h"
#include "schedule/tasks/task.h"

namespace inspan {

using OutputStorages = SmallVector<StoragePtr, 1>;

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
};

/// Some of a task's items on a device, with what they read already there.
class DevicePiece {
 public:
  DevicePiece(DeviceSlot& slot, const Program& program, Queue& queue, Job& job)
      : slot_(slot), program_(program), queue_(queue), job_(job) {}

  Range items;
  std::vector<BufferView> inputs;
  SmallVector<BufferView, 1> outputs;

  /// Uninitialised memory, and a copy of numbers. Both last as long as the piece.
  DeviceBuffer& scratch(std::size_t bytes);
  const DeviceBuffer& table(std::span<const std::int64_t> numbers);
  void launch(const Launch& launch);

 private:
  DeviceSlot& slot_;
  const Program& program_;
  Queue& queue_;
  Job& job_;
  std::vector<std::shared_ptr<DeviceBuffer>> scratch_;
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

/// A task from Storages to Storages. Inputs go to a device only if they are not there yet, and
/// the outputs stay where they are made.
class StoredTask : public Task {
 public:
  StoredTask(std::vector<StoragePtr> inputs, StoragePtr output)
      : inputs_(std::move(inputs)), outputs_{std::move(output)} {}
  StoredTask(std::vector<StoragePtr> inputs, OutputStorages outputs)
      : inputs_(std::move(inputs)), outputs_(std::move(outputs)) {}

  [[nodiscard]] const std::vector<StoragePtr>& inputs() const { return inputs_; }
  [[nodiscard]] const OutputStorages& outputs() const { return outputs_; }
  /// The first.
  [[nodiscard]] const StoragePtr& output() const { return outputs_[0]; }

  /// For an output that the host is waiting for: its way back counts as part of a device's time.
  void send_output_to_host() { output_stays_ = false; }
  [[nodiscard]] bool output_stays() const { return output_stays_; }

  /// Bytes that cover what the items read of an input; by default all.
  [[nodiscard]] virtual Range reads(std::size_t input, Range items) const;
  /// The bytes of an output that the items write, every one of them.
  [[nodiscard]] virtual Range writes(std::size_t output, Range items) const = 0;
  /// What the items will ask of DevicePiece::scratch.
  [[nodiscard]] virtual std::size_t scratch_bytes(Range /*items*/) const { return 0; }

  virtual void compute(const HostPiece& piece, Job& job) = 0;
  virtual void compute(DevicePiece& piece) const = 0;

  void run_on_cpu(Range items, Job& job) final;
  [[nodiscard]] std::unique_ptr<DeviceRunner> open_runner(DeviceSlot& slot, const Program& program,
                                                          Job& job) final;

  /// The outputs one after another, for a check of known answers.
  [[nodiscard]] std::vector<std::byte> answer_on_cpu(Job& trial);
  [[nodiscard]] std::vector<std::byte> answer_on(DeviceSlot& slot, const Program& program,
                                                 Job& trial);

 protected:
  /// Fills in the bytes that must move, and where they are.
  [[nodiscard]] TaskLayout with_traffic(TaskLayout layout) const;

 private:
  [[nodiscard]] std::vector<std::byte> output_bytes() const;

  std::vector<StoragePtr> inputs_;
  OutputStorages outputs_;
  bool output_stays_ = true;
};

/// A task with no body for devices. Its layout must say `is_cpu_only`.
class CpuOnlyTask : public StoredTask {
 public:
  using StoredTask::compute;
  using StoredTask::StoredTask;

  [[nodiscard]] KernelSource kernel() const final { return {}; }
  [[nodiscard]] bool passes_known_answers(DeviceSlot& /*slot*/, const Program& /*program*/,
                                          Job& /*trial*/) const final {
    return false;
  }
  void compute(DevicePiece& piece) const final;
};

/// An input of bytes that the caller keeps for as long as the task lives.
inline StoragePtr storage_over(std::span<const std::byte> bytes) {
  return std::make_shared<Storage>(
      std::shared_ptr<const void>(std::shared_ptr<void>(), bytes.data()), bytes.size(), true);
}

/// The numbers in an answer.
template <class Number>
std::vector<Number> as_vector(const std::vector<std::byte>& bytes) {
  std::vector<Number> numbers(bytes.size() / sizeof(Number));
  std::memcpy(numbers.data(), bytes.data(), bytes.size());
  return numbers;
}

}  // namespace inspan
