#include <array>
#include <cstring>
#include <vector>

#include "core/fail.h"
#include "device/cuda/cuda_objects.h"
#include "device/cuda/libraries.h"

namespace inspan::cuda {

namespace {

/// Lays the arguments out as the kernel's parameter block: each aligned to its own size. Unlike a
/// list of pointers, this lets the driver see a wrong total.
void pack(const std::vector<KernelArgument>& arguments, std::vector<std::byte>& block) {
  block.resize(arguments.size() * sizeof(Address));
  std::size_t end = 0;
  const auto append = [&](const void* value, std::size_t size) {
    end = ((end + size - 1) & ~(size - 1)) + size;
    std::memcpy(&block[end - size], value, size);
  };
  for (const KernelArgument& argument : arguments) {
    if (argument.buffer() == nullptr) {
      append(argument.number(), argument.number_size());
    } else {
      const Address address = CudaBuffer::address_of(*argument.buffer());
      append(&address, sizeof address);
    }
  }
  block.resize(end);
}

class CudaEvent final : public Event {
 public:
  /// Events that are not timed are far cheaper.
  CudaEvent(Context& context, bool is_timed) : context_(context) {
    context_.call("creating an event", [&](const Api& api) {
      return api.cuEventCreate(&handle_, is_timed ? 0 : kEventDisableTiming);
    });
  }
  ~CudaEvent() override {
    context_.release([&](const Api& api) { return api.cuEventDestroy(handle_); });
  }

  void record(CUstream_st* stream, std::unique_ptr<CudaEvent> start = nullptr) {
    context_.call("recording an event",
                  [&](const Api& api) { return api.cuEventRecord(handle_, stream); });
    start_ = std::move(start);
  }

  bool is_done() override {
    Status status = kSuccess;
    const auto query = [&](const Api& api) {
      status = api.cuEventQuery(handle_);
      return status == kNotReady ? kSuccess : status;
    };
    context_.call("running its commands", query, true);
    return status == kSuccess;
  }

  double seconds() override {
    float milliseconds = 0;
    context_.call("reading its clock", [&](const Api& api) {
      return api.cuEventElapsedTime(&milliseconds, start_->handle_, handle_);
    });
    return 1e-3 * static_cast<double>(milliseconds);
  }

  [[nodiscard]] CUevent_st* handle() const { return handle_; }

 private:
  Context& context_;
  CUevent_st* handle_ = nullptr;
  std::unique_ptr<CudaEvent> start_;
};

class CudaStream final : public Queue {
 public:
  explicit CudaStream(Context& context) : context_(context) {
    context_.call("creating a stream",
                  [&](const Api& api) { return api.cuStreamCreate(&stream_, kStreamNonBlocking); });
  }
  ~CudaStream() override {
    context_.release([&](const Api& api) { return api.cuStreamDestroy(stream_); });
  }

  void upload(DeviceBuffer& to, std::span<const std::byte> from, std::size_t offset) override {
    context_.call("uploading", [&](const Api& api) {
      return api.cuMemcpyHtoDAsync(CudaBuffer::address_of(to) + offset, from.data(), from.size(),
                                   stream_);
    });
  }

  void download(std::span<std::byte> to, const DeviceBuffer& from, std::size_t offset) override {
    context_.call("downloading", [&](const Api& api) {
      return api.cuMemcpyDtoHAsync(to.data(), CudaBuffer::address_of(from) + offset, to.size(),
                                   stream_);
    });
  }

  void publish(const DeviceBuffer& /*wrapped*/, std::size_t /*bytes*/) override {
    fail(ErrorCode::internal, "a CUDA device wraps no memory");
  }

  void zero(DeviceBuffer& buffer, std::size_t bytes) override {
    context_.call("clearing", [&](const Api& api) {
      return api.cuMemsetD8Async(CudaBuffer::address_of(buffer), 0, bytes, stream_);
    });
  }

  void launch(const Program& program, const Launch& launch) override {
    const CudaProgram::Function function =
        static_cast<const CudaProgram&>(program).function(launch.kernel);
    pack(launch.arguments, block_);
    std::size_t block_size = block_.size();
    // NOLINTBEGIN(performance-no-int-to-ptr): the driver's own tags.
    std::array<void*, 5> extra = {reinterpret_cast<void*>(kLaunchBufferPointer), block_.data(),
                                  reinterpret_cast<void*>(kLaunchBufferSize), &block_size, nullptr};
    // NOLINTEND(performance-no-int-to-ptr)
    const auto sizes = launch.within(static_cast<std::size_t>(function.max_threads));
    context_.call("launching " + launch.kernel, [&](const Api& api) {
      return api.cuLaunchKernel(function.handle, static_cast<unsigned>(sizes.first), 1, 1,
                                static_cast<unsigned>(sizes.second), 1, 1, 0, stream_, nullptr,
                                extra.data());
    });
  }

  void run(const Routine& routine, std::span<const BufferPlace> places) override {
    static_cast<const CudaRoutine&>(routine).run(places, stream_);
  }

  [[nodiscard]] CUstream_st* handle() const { return stream_; }

  void start_timer() override {
    auto start = std::make_unique<CudaEvent>(context_, true);
    start->record(stream_);
    start_ = std::move(start);
  }

  EventPtr record() override {
    const auto event = std::make_shared<CudaEvent>(context_, start_ != nullptr);
    event->record(stream_, std::move(start_));
    return event;
  }

  void wait_for(const Event& event) override {
    context_.call("ordering streams", [&](const Api& api) {
      return api.cuStreamWaitEvent(stream_, static_cast<const CudaEvent&>(event).handle(), 0);
    });
  }

 private:
  Context& context_;
  CUstream_st* stream_ = nullptr;
  std::unique_ptr<CudaEvent> start_;
  std::vector<std::byte> block_;
};

class CudaInterchange final : public Interchange {
 public:
  CudaInterchange(Context& context, int ordinal) : context_(context), ordinal_(ordinal) {}

  [[nodiscard]] int ordinal() const override { return ordinal_; }

  [[nodiscard]] bool holds(std::uintptr_t address) override {
    int found = -1;
    context_.call("asking where memory lies", [&](const Api& api) {
      const Status status = api.cuPointerGetAttribute(&found, kPointerDeviceOrdinal, address);
      return status == kInvalidValue ? kSuccess : status;
    });
    return found == ordinal_;
  }

  [[nodiscard]] std::unique_ptr<DeviceBuffer> borrow(std::uintptr_t address) override {
    return std::make_unique<CudaBuffer>(address);
  }
  [[nodiscard]] std::uintptr_t address_of(const DeviceBuffer& buffer) const override {
    return CudaBuffer::address_of(buffer);
  }
  [[nodiscard]] std::uintptr_t stream_of(const Queue& queue) const override {
    return reinterpret_cast<std::uintptr_t>(static_cast<const CudaStream&>(queue).handle());
  }

  void order(std::uintptr_t earlier, std::uintptr_t later) override {
    CudaEvent event(context_, false);
    // NOLINTBEGIN(performance-no-int-to-ptr): the driver's handles.
    event.record(reinterpret_cast<CUstream_st*>(earlier));
    context_.call("ordering streams", [&](const Api& api) {
      return api.cuStreamWaitEvent(reinterpret_cast<CUstream_st*>(later), event.handle(), 0);
    });
    // NOLINTEND(performance-no-int-to-ptr)
  }

  void wait_for_all() override {
    context_.call("waiting for other libraries",
                  [](const Api& api) { return api.cuCtxSynchronize(); });
  }

 private:
  Context& context_;
  int ordinal_;
};

}  // namespace

std::unique_ptr<Interchange> make_interchange(Context& context, int ordinal) {
  return std::make_unique<CudaInterchange>(context, ordinal);
}

std::unique_ptr<Queue> open_stream(Context& context) {
  return std::make_unique<CudaStream>(context);
}

}  // namespace inspan::cuda
