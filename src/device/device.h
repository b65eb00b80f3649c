#pragma once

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

#include "inspan/devices.h"

// What a driver offers. Failures throw Error: out_of_memory where asking for less may help,
// device_failure otherwise. Buffers, programs and queues must not outlive their Device.

namespace inspan {

/// Kernels in the dialect of prelude.cl.
struct KernelSource {
  std::string_view name;
  std::string_view text;
  bool is_native = false;  ///< In the driver's own language instead, so it gets no prelude.
};

/// The text that a compiler gets: the prelude, then the source with its own line numbers.
std::string with_prelude(const KernelSource& source);

/// The part of the prelude that the compiler of "opencl" or of "cuda" reads. Throws for others.
std::string_view prelude_for(std::string_view language);

/// Owns something of a driver's.
class DeviceObject {
 public:
  DeviceObject() = default;
  DeviceObject(const DeviceObject&) = delete;
  DeviceObject& operator=(const DeviceObject&) = delete;
  virtual ~DeviceObject() = default;
};

class DeviceBuffer : public DeviceObject {};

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
  /// The most threads in a group. A device may give fewer, so kernels step by GROUP_SIZE.
  std::size_t group_size = 256;
  std::vector<KernelArgument> arguments;
  /// Smaller groups are made up for by more of them, for a kernel that does not step.
  bool keeps_thread_count = false;

  /// The groups, and the threads in each, on a device that gives a group at most `most`.
  [[nodiscard]] std::pair<std::size_t, std::size_t> within(std::size_t most) const;
};

/// Commands for one thread at a time. Each has finished when its call returns, so a failure is
/// laid at the right door and host memory is never in use afterwards. Sizes are above zero.
class Queue : public DeviceObject {
 public:
  /// `offset` is in bytes from the buffer's start.
  virtual void upload(DeviceBuffer& to, std::span<const std::byte> from, std::size_t offset) = 0;
  virtual void download(std::span<std::byte> to, const DeviceBuffer& from, std::size_t offset) = 0;
  virtual void zero(DeviceBuffer& buffer, std::size_t bytes) = 0;
  virtual void launch(const Program& program, const Launch& launch) = 0;
};

/// Any thread may call it. The driver's context is made on first need.
class Device : public DeviceObject {
 public:
  struct Description {
    DeviceInfo info;
    std::size_t max_buffer_bytes = 0;
    /// Everything but the source that decides a binary: device, driver, compiler and options.
    std::string toolchain;
  };

  explicit Device(Description description) : description_(std::move(description)) {}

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
  virtual std::unique_ptr<Queue> open_queue() = 0;

 private:
  Description description_;
};

}  // namespace inspan
