#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "device/dialect.h"
#include "device/routine.h"
#include "inspan/devices.h"
#include "inspan/error.h"

// What a driver offers. Failures throw Error: out_of_memory where asking for less may help,
// device_failure otherwise. Nothing that a Device makes may outlive it.

namespace inspan {

/// Nothing on the device can be relied on any more. Other failures leave it as it was.
class DeviceLost : public Error {
 public:
  explicit DeviceLost(const std::string& message) : Error(ErrorCode::device_failure, message) {}
};

/// Another program has the device to itself for now.
class DeviceBusy : public Error {
 public:
  explicit DeviceBusy(const std::string& message) : Error(ErrorCode::device_failure, message) {}
};

/// Owns something of a driver's.
class DeviceObject {
 public:
  DeviceObject() = default;
  DeviceObject(const DeviceObject&) = delete;
  DeviceObject& operator=(const DeviceObject&) = delete;
  virtual ~DeviceObject() = default;
};

class DeviceBuffer : public DeviceObject {
 public:
  // Numbers of commands, kept by whoever orders the queues: the last that used the buffer, and the
  // last that did before its present owner got it.
  mutable std::atomic<std::uint64_t> last_use{0};
  std::uint64_t last_foreign_use = 0;
};

/// Memory of the host that a device can copy to and from while both do other work.
class PinnedMemory : public DeviceObject {
 public:
  [[nodiscard]] virtual std::byte* data() const = 0;
};

class Program : public DeviceObject {
 public:
  /// What Device::load takes. Ask after a launch: some drivers only finish compiling then.
  [[nodiscard]] virtual std::string binary() const = 0;
};

/// A buffer, or a number of exactly the type that the kernel declares.
class KernelArgument {
 public:
  KernelArgument(const DeviceBuffer& buffer) : buffer_(&buffer) {}

  template <class Number>
    requires std::is_arithmetic_v<Number>
  KernelArgument(Number number) : size_(sizeof number) {
    static_assert(sizeof number <= sizeof bits_);
    std::memcpy(&bits_, &number, sizeof number);
  }

  /// Null for a number.
  [[nodiscard]] const DeviceBuffer* buffer() const { return buffer_; }
  [[nodiscard]] const void* number() const { return &bits_; }
  [[nodiscard]] std::size_t number_size() const { return size_; }

 private:
  const DeviceBuffer* buffer_ = nullptr;
  std::uint64_t bits_ = 0;
  std::size_t size_ = 0;
};

struct Launch {
  std::string kernel;
  std::size_t groups = 1;  ///< From 1 to 2^31 - 1.
  /// The most threads in a group. Unless the source fixes it, a device may give fewer.
  std::size_t group_size = 256;
  std::vector<KernelArgument> arguments;
  /// Smaller groups are made up for by more of them, for a kernel that does not step.
  bool keeps_thread_count = false;

  /// The groups, and the threads in each, on a device that gives a group at most `most`.
  [[nodiscard]] std::pair<std::size_t, std::size_t> within(std::size_t most) const;
};

struct BufferPlace {
  const DeviceBuffer* buffer = nullptr;
  std::size_t offset = 0;  ///< Bytes.
};

/// A call of a library, ready to be queued. After its own places it takes a workspace, if it asks
/// for any bytes of one.
class Routine : public DeviceObject {
 public:
  [[nodiscard]] virtual std::string_view name() const = 0;
  [[nodiscard]] virtual std::size_t workspace_bytes() const = 0;
};

/// A point in a queue.
class Event : public DeviceObject {
 public:
  /// Whether the commands before it have ended. It never blocks. Throws DeviceLost if one failed.
  virtual bool is_done() = 0;
  /// Once it is done: what the commands since Queue::start_timer took, by the device's clock.
  virtual double seconds() = 0;
};

using EventPtr = std::shared_ptr<Event>;

/// Commands run in order, some time after their calls return. What they use must stay until an
/// event behind them is done. Sizes are above zero. For one thread at a time, with its events.
class Queue : public DeviceObject {
 public:
  /// Unless the host's side is pinned, these may block. `offset` is in bytes from the buffer's
  /// start.
  virtual void upload(DeviceBuffer& to, std::span<const std::byte> from, std::size_t offset) = 0;
  virtual void download(std::span<std::byte> to, const DeviceBuffer& from, std::size_t offset) = 0;
  /// Lets the host see what kernels wrote to a buffer from Device::wrap.
  virtual void publish(const DeviceBuffer& wrapped, std::size_t bytes) = 0;
  virtual void zero(DeviceBuffer& buffer, std::size_t bytes) = 0;
  virtual void launch(const Program& program, const Launch& launch) = 0;
  /// Only for what Device::prepare gave.
  virtual void run(const Routine& routine, std::span<const BufferPlace> places);

  /// For the commands up to the next event. There must be none since the last.
  virtual void start_timer() = 0;
  /// Also sends the commands on their way. There must be some since the last event.
  virtual EventPtr record() = 0;
  /// Later commands start only after this event of another queue.
  virtual void wait_for(const Event& event) = 0;
};

/// What it takes to share a card's memory with other libraries in the process. Addresses and
/// streams are numbers, as DLPack has them.
class Interchange : public DeviceObject {
 public:
  [[nodiscard]] virtual int ordinal() const = 0;
  [[nodiscard]] virtual bool holds(std::uintptr_t address) = 0;
  /// A buffer that begins there and is not freed.
  [[nodiscard]] virtual std::unique_ptr<DeviceBuffer> borrow(std::uintptr_t address) = 0;
  [[nodiscard]] virtual std::uintptr_t address_of(const DeviceBuffer& buffer) const = 0;
  [[nodiscard]] virtual std::uintptr_t stream_of(const Queue& queue) const = 0;
  /// What `later` gets from now on starts after what `earlier` has got so far.
  virtual void order(std::uintptr_t earlier, std::uintptr_t later) = 0;
  /// Blocks until everyone's commands have ended.
  virtual void wait_for_all() = 0;
};

/// Any thread may call it. The driver's context is made on first need.
class Device : public DeviceObject {
 public:
  struct Description {
    DeviceInfo info;
    std::size_t max_buffer_bytes = 0;
    /// Everything but the source that decides a binary: device, driver, compiler and options.
    std::string toolchain;
    /// A launch of fewer threads leaves some of the device idle, and is no shorter for it.
    std::size_t resident_threads = 1;
    bool shares_host_memory = false;
    /// Whether a copy may use one part of a buffer while a kernel uses another.
    bool overlaps_within_buffer = false;
  };

  explicit Device(Description description) : description_(std::move(description)) {}

  [[nodiscard]] const Description& description() const { return description_; }
  [[nodiscard]] const DeviceInfo& info() const { return description_.info; }
  [[nodiscard]] std::size_t max_buffer_bytes() const { return description_.max_buffer_bytes; }
  [[nodiscard]] const std::string& toolchain() const { return description_.toolchain; }

  /// Keeps devices="auto" away from it.
  void use_only_when_named(std::string reason) {
    description_.info.automatic = false;
    description_.info.note = std::move(reason);
  }

  virtual std::unique_ptr<Program> compile(const KernelSource& source) = 0;
  virtual std::unique_ptr<Program> load(const std::string& binary) = 0;
  virtual std::unique_ptr<DeviceBuffer> allocate(std::size_t bytes) = 0;
  virtual std::unique_ptr<PinnedMemory> allocate_pinned(std::size_t bytes) = 0;
  /// A buffer that is the host's own memory, aligned to pages. Only if the device shares that.
  virtual std::unique_ptr<DeviceBuffer> wrap(std::span<std::byte> memory, bool is_written);
  virtual std::unique_ptr<Queue> open_queue() = 0;
  /// Null if no library of the device's maker is there to do it.
  virtual std::shared_ptr<const Routine> prepare(const RoutineCall& /*call*/) { return nullptr; }
  /// Whether that holds for a Factorisation, for which there is no kernel.
  [[nodiscard]] virtual bool has_solver() const { return false; }
  /// Null if it has none.
  virtual Interchange* interchange() { return nullptr; }

 private:
  Description description_;
};

/// The same for two drivers' views of one card, and unlike for its slices. Empty if not known.
const std::string& card_of(const DeviceInfo& device);
/// "8-4-4-4-12" hexadecimal digits.
std::string uuid_text(std::span<const unsigned char, 16> bytes);

}  // namespace inspan
