#include "device/cuda/cuda_device.h"

#include <array>

#include "core/fail.h"
#include "device/cuda/cuda_objects.h"
#include "device/cuda/libraries.h"
#include "device/cuda/nvrtc.h"

namespace inspan::cuda {
namespace {

class CudaPinnedMemory final : public PinnedMemory {
 public:
  CudaPinnedMemory(Context& context, std::size_t bytes) : context_(context) {
    context_.call("pinning memory",
                  [&](const Api& api) { return api.cuMemHostAlloc(&first_, bytes, 0); });
  }
  ~CudaPinnedMemory() override {
    context_.release([&](const Api& api) { return api.cuMemFreeHost(first_); });
  }

  [[nodiscard]] std::byte* data() const override { return static_cast<std::byte*>(first_); }

 private:
  Context& context_;
  void* first_ = nullptr;
};

class CudaDevice final : public Device {
 public:
  CudaDevice(Description description, std::shared_ptr<const Api> api, int device,
             std::shared_ptr<const Nvrtc> compiler, int architecture, int ordinal, int driver_major)
      : Device(std::move(description)),
        context_(std::move(api), device),
        compiler_(std::move(compiler)),
        architecture_(architecture),
        libraries_(context_, driver_major),
        interchange_(make_interchange(context_, ordinal)) {}

  std::unique_ptr<Program> compile(const KernelSource& source) override {
    return load(compiler_->compile(source, architecture_));
  }
  std::unique_ptr<Program> load(const std::string& binary) override {
    return std::make_unique<CudaProgram>(context_, binary);
  }
  std::unique_ptr<DeviceBuffer> allocate(std::size_t bytes) override {
    return std::make_unique<CudaBuffer>(context_, bytes);
  }
  std::unique_ptr<PinnedMemory> allocate_pinned(std::size_t bytes) override {
    return std::make_unique<CudaPinnedMemory>(context_, bytes);
  }
  std::unique_ptr<Queue> open_queue() override { return open_stream(context_); }
  std::shared_ptr<const Routine> prepare(const RoutineCall& call) override {
    return libraries_.prepare(call);
  }
  [[nodiscard]] bool has_solver() const override { return libraries_.has_solver(); }
  Interchange* interchange() override { return interchange_.get(); }

 private:
  Context context_;
  std::shared_ptr<const Nvrtc> compiler_;
  int architecture_;
  Libraries libraries_;
  std::unique_ptr<Interchange> interchange_;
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
  std::array<unsigned char, 16> uuid{};
  api->check(api->cuDeviceGetUuid(reinterpret_cast<CUuuid_st*>(uuid.data()), device),
             "naming the device");
  info.uuid = uuid_text(uuid);
  info.compute_units = attribute(kMultiprocessorCount);
  info.float64 = true;
  description.max_buffer_bytes = info.memory_bytes;
  description.resident_threads = static_cast<std::size_t>(info.compute_units) *
                                 static_cast<std::size_t>(attribute(kThreadsPerMultiprocessor));
  description.overlaps_within_buffer = true;
  description.toolchain =
      fmt::format("{}; {}; {}", info.name, info.driver, compiler->toolchain(architecture));
  return std::make_unique<CudaDevice>(std::move(description), api, device, compiler, architecture,
                                      ordinal, version / 1000);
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
