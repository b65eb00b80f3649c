#include "device/cuda/cuda_device.h"

#include <algorithm>
#include <array>
#include <mutex>

#include "core/fail.h"
#include "core/numbers.h"
#include "device/cuda/cuda_api.h"
#include "device/cuda/nvrtc.h"
#include "device/driver_call.h"

namespace inspan::cuda {
namespace {

/// A card's primary context, which the CUDA runtime and other libraries in the process share.
class Context : DeviceObject {
 public:
  Context(std::shared_ptr<const Api> api, int device) : api_(std::move(api)), device_(device) {}
  ~Context() override {
    if (handle_ != nullptr) api_->cuDevicePrimaryCtxRelease(device_);
  }

  /// Calls `body(api)` with the context current, and leaves the thread's own as it was.
  template <class Body>
  void call(std::string_view doing, const Body& body) {
    const DriverCall watched;
    api_->check(api_->cuCtxPushCurrent(handle()), "entering the context");
    const Status status = body(*api_);
    CUctx_st* popped = nullptr;
    api_->cuCtxPopCurrent(&popped);
    api_->check(status, doing);
  }

  /// For destructors. What a broken context cannot free goes with the context.
  template <class Body>
  void release(const Body& body) noexcept {
    try {
      call("freeing", body);
    } catch (...) {
      return;
    }
  }

 private:
  CUctx_st* handle() {
    const std::scoped_lock lock(mutex_);
    if (handle_ == nullptr) {
      CUctx_st* retained = nullptr;
      api_->check(api_->cuDevicePrimaryCtxRetain(&retained, device_), "opening the context");
      handle_ = retained;
    }
    return handle_;
  }

  std::shared_ptr<const Api> api_;
  int device_;
  std::mutex mutex_;
  CUctx_st* handle_ = nullptr;
};

class CudaBuffer final : public DeviceBuffer {
 public:
  CudaBuffer(Context& context, std::size_t bytes) : context_(context) {
    context_.call("allocating", [&](const Api& api) { return api.cuMemAlloc(&address_, bytes); });
  }
  ~CudaBuffer() override {
    context_.release([&](const Api& api) { return api.cuMemFree(address_); });
  }

  static Address address_of(const DeviceBuffer& buffer) {
    return static_cast<const CudaBuffer&>(buffer).address_;
  }

 private:
  Context& context_;
  Address address_ = 0;
};

class CudaProgram final : public Program {
 public:
  CudaProgram(Context& context, std::string image) : context_(context), image_(std::move(image)) {
    context_.call("loading a kernel",
                  [&](const Api& api) { return api.cuModuleLoadData(&module_, image_.data()); });
  }
  ~CudaProgram() override {
    context_.release([&](const Api& api) { return api.cuModuleUnload(module_); });
  }

  [[nodiscard]] std::string binary() const override { return image_; }
  [[nodiscard]] CUmod_st* module() const { return module_; }

 private:
  Context& context_;
  std::string image_;
  CUmod_st* module_ = nullptr;
};

/// Lays the arguments out as the kernel's parameter block: each aligned to its own size. Unlike a
/// list of pointers, this lets the driver see a wrong total.
std::vector<std::byte> pack(const std::vector<KernelArgument>& arguments) {
  std::vector<std::byte> block;
  const auto append = [&](const void* value, std::size_t size) {
    const std::size_t offset = round_up(block.size(), size);
    block.resize(offset + size);
    std::memcpy(&block[offset], value, size);
  };
  for (const KernelArgument& argument : arguments) {
    if (argument.buffer() == nullptr) {
      append(argument.number(), argument.number_size());
    } else {
      const Address address = CudaBuffer::address_of(*argument.buffer());
      append(&address, sizeof address);
    }
  }
  return block;
}

class CudaQueue final : public Queue {
 public:
  explicit CudaQueue(Context& context) : context_(context) {
    context_.call("creating a stream",
                  [&](const Api& api) { return api.cuStreamCreate(&stream_, kStreamNonBlocking); });
  }
  ~CudaQueue() override {
    context_.release([&](const Api& api) { return api.cuStreamDestroy(stream_); });
  }

  void upload(DeviceBuffer& to, std::span<const std::byte> from, std::size_t offset) override {
    run("uploading", [&](const Api& api) {
      return api.cuMemcpyHtoDAsync(CudaBuffer::address_of(to) + offset, from.data(), from.size(),
                                   stream_);
    });
  }

  void download(std::span<std::byte> to, const DeviceBuffer& from, std::size_t offset) override {
    run("downloading", [&](const Api& api) {
      return api.cuMemcpyDtoHAsync(to.data(), CudaBuffer::address_of(from) + offset, to.size(),
                                   stream_);
    });
  }

  void zero(DeviceBuffer& buffer, std::size_t bytes) override {
    run("clearing", [&](const Api& api) {
      return api.cuMemsetD8Async(CudaBuffer::address_of(buffer), 0, bytes, stream_);
    });
  }

  void launch(const Program& program, const Launch& launch) override {
    std::vector<std::byte> block = pack(launch.arguments);
    std::size_t block_size = block.size();
    // NOLINTBEGIN(performance-no-int-to-ptr): the driver's own tags.
    std::array<void*, 5> extra = {reinterpret_cast<void*>(kLaunchBufferPointer), block.data(),
                                  reinterpret_cast<void*>(kLaunchBufferSize), &block_size, nullptr};
    // NOLINTEND(performance-no-int-to-ptr)
    run("running " + launch.kernel, [&](const Api& api) {
      CUfunc_st* function = nullptr;
      int most = 0;
      Status status = api.cuModuleGetFunction(
          &function, static_cast<const CudaProgram&>(program).module(), launch.kernel.c_str());
      if (status == kSuccess) status = api.cuFuncGetAttribute(&most, kFunctionMaxThreads, function);
      if (status != kSuccess) return status;
      const auto [groups, threads] = launch.within(static_cast<std::size_t>(most));
      return api.cuLaunchKernel(function, static_cast<unsigned>(groups), 1, 1,
                                static_cast<unsigned>(threads), 1, 1, 0, stream_, nullptr,
                                extra.data());
    });
  }

 private:
  template <class Body>
  void run(std::string_view doing, const Body& enqueue) {
    context_.call(doing, [&](const Api& api) {
      const Status status = enqueue(api);
      return status != kSuccess ? status : api.cuStreamSynchronize(stream_);
    });
  }

  Context& context_;
  CUstream_st* stream_ = nullptr;
};

class CudaDevice final : public Device {
 public:
  CudaDevice(Description description, std::shared_ptr<const Api> api, int device,
             std::shared_ptr<const Nvrtc> compiler, int architecture)
      : Device(std::move(description)),
        context_(std::move(api), device),
        compiler_(std::move(compiler)),
        architecture_(architecture) {}

  std::unique_ptr<Program> compile(const KernelSource& source) override {
    return load(compiler_->compile(source, architecture_));
  }
  std::unique_ptr<Program> load(const std::string& binary) override {
    return std::make_unique<CudaProgram>(context_, binary);
  }
  std::unique_ptr<DeviceBuffer> allocate(std::size_t bytes) override {
    return std::make_unique<CudaBuffer>(context_, bytes);
  }
  std::unique_ptr<Queue> open_queue() override { return std::make_unique<CudaQueue>(context_); }

 private:
  Context context_;
  std::shared_ptr<const Nvrtc> compiler_;
  int architecture_;
};

std::unique_ptr<Device> open_device(const std::shared_ptr<const Api>& api,
                                    const std::shared_ptr<const Nvrtc>& compiler, int version,
                                    int ordinal) {
  int device = 0;
  api->check(api->cuDeviceGet(&device, ordinal), "finding the device");
  const auto attribute = [&](int which) {
    int value = 0;
    api->check(api->cuDeviceGetAttribute(&value, which, device), "describing the device");
    return value;
  };
  std::array<char, 256> name{};
  api->check(api->cuDeviceGetName(name.data(), name.size() - 1, device), "naming the device");
  const int architecture = 10 * attribute(kCapabilityMajor) + attribute(kCapabilityMinor);

  Device::Description description;
  DeviceInfo& info = description.info;
  api->check(api->cuDeviceTotalMem(&info.memory_bytes, device), "sizing the device");
  info.id = fmt::format("cuda:{}", ordinal);
  info.kind = "gpu";
  info.name = name.data();
  info.driver = fmt::format("CUDA {}.{}, sm_{}", version / 1000, version % 1000 / 10, architecture);
  info.pci_address = fmt::format("{:04x}:{:02x}:{:02x}", attribute(kPciDomain), attribute(kPciBus),
                                 attribute(kPciDevice));
  info.compute_units = attribute(kMultiprocessorCount);
  info.float64 = true;
  description.max_buffer_bytes = info.memory_bytes;
  description.toolchain =
      fmt::format("{}; {}; {}", info.name, info.driver, compiler->toolchain(architecture));
  return std::make_unique<CudaDevice>(std::move(description), api, device, compiler, architecture);
}

}  // namespace

DriverDevices open_devices() {
  const auto api = std::make_shared<const Api>();
  const Status started = api->cuInit(0);
  if (started == kStubLibrary) return {{}, "libcuda.so.1 is the toolkit's stub, not a driver"};
  int count = 0;
  if (started != kNoDevice) {
    api->check(started, "starting the driver");
    api->check(api->cuDeviceGetCount(&count), "counting devices");
  }
  if (count == 0) return {{}, "the driver sees no card (is CUDA_VISIBLE_DEVICES set?)"};

  int version = 0;
  api->check(api->cuDriverGetVersion(&version), "asking the driver's version");
  const auto compiler = std::make_shared<const Nvrtc>(version / 1000);
  return open_each("cuda", static_cast<std::size_t>(count), [&](std::size_t ordinal) {
    return open_device(api, compiler, version, static_cast<int>(ordinal));
  });
}

}  // namespace inspan::cuda
