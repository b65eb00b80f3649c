#include "device/opencl/opencl_device.h"

#include <mutex>

#include "core/fail.h"
#include "core/text.h"
#include "device/driver_call.h"
#include "device/opencl/opencl_objects.h"

namespace inspan::opencl {
namespace {

/// OpenCL has no word for pinning, but drivers pin a buffer that they allocate on the host.
class ClPinnedMemory final : public PinnedMemory {
 public:
  ClPinnedMemory(const Api& api, cl_context context, cl_device_id device, std::size_t bytes)
      : api_(api),
        queue_(create("creating a queue", api.clReleaseCommandQueue, api.clCreateCommandQueue,
                      context, device, cl_command_queue_properties{0})),
        memory_(create("pinning memory", api.clReleaseMemObject, api.clCreateBuffer, context,
                       cl_mem_flags{CL_MEM_READ_WRITE | CL_MEM_ALLOC_HOST_PTR}, bytes, nullptr)) {
    const DriverCall watched;
    cl_int status = CL_SUCCESS;
    first_ =
        api.clEnqueueMapBuffer(queue_.get(), memory_.get(), CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0,
                               bytes, 0, nullptr, nullptr, &status);
    check(status, "pinning memory");
  }
  ~ClPinnedMemory() override {
    api_.clEnqueueUnmapMemObject(queue_.get(), memory_.get(), first_, 0, nullptr, nullptr);
    api_.clFlush(queue_.get());
  }

  [[nodiscard]] std::byte* data() const override { return static_cast<std::byte*>(first_); }

 private:
  const Api& api_;
  Owned<cl_command_queue> queue_;
  Owned<cl_mem> memory_;
  void* first_ = nullptr;
};

class ClDevice final : public Device {
 public:
  ClDevice(Description description, std::shared_ptr<const Api> api, cl_device_id device,
           std::string options)
      : Device(std::move(description)),
        api_(std::move(api)),
        device_(device),
        options_(std::move(options)) {}

  std::unique_ptr<Program> compile(const KernelSource& source) override {
    const std::string text = with_prelude(source);
    const char* start = text.c_str();
    return build(source.name,
                 create("creating a program", api_->clReleaseProgram,
                        api_->clCreateProgramWithSource, context(), cl_uint{1}, &start, nullptr));
  }

  std::unique_ptr<Program> load(const std::string& binary) override {
    const auto* start = reinterpret_cast<const unsigned char*>(binary.data());
    const std::size_t size = binary.size();
    return build("a cached kernel",
                 create("loading a kernel", api_->clReleaseProgram, api_->clCreateProgramWithBinary,
                        context(), cl_uint{1}, &device_, &size, &start, nullptr));
  }

  std::unique_ptr<DeviceBuffer> allocate(std::size_t bytes) override {
    return std::make_unique<ClBuffer>(create("allocating", api_->clReleaseMemObject,
                                             api_->clCreateBuffer, context(),
                                             cl_mem_flags{CL_MEM_READ_WRITE}, bytes, nullptr));
  }

  std::unique_ptr<PinnedMemory> allocate_pinned(std::size_t bytes) override {
    return std::make_unique<ClPinnedMemory>(*api_, context(), device_, bytes);
  }

  std::unique_ptr<DeviceBuffer> wrap(std::span<std::byte> memory, bool is_written) override {
    const cl_mem_flags flags =
        CL_MEM_USE_HOST_PTR | (is_written ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY);
    return std::make_unique<ClBuffer>(
        create("sharing memory", api_->clReleaseMemObject, api_->clCreateBuffer, context(), flags,
               memory.size(), memory.data()),
        memory.data());
  }

  std::unique_ptr<Queue> open_queue() override {
    return open_command_queue(*api_, context(), device_);
  }

 private:
  cl_context context() {
    const std::scoped_lock lock(mutex_);
    if (context_ == nullptr) {
      const DriverCall watched;
      context_ = create("opening the context", api_->clReleaseContext, api_->clCreateContext,
                        nullptr, cl_uint{1}, &device_, nullptr, nullptr);
    }
    return context_.get();
  }

  std::unique_ptr<Program> build(std::string_view name, Owned<cl_program> program) {
    const DriverCall watched;
    const cl_int status =
        api_->clBuildProgram(program.get(), 1, &device_, options_.c_str(), nullptr, nullptr);
    if (status == CL_BUILD_PROGRAM_FAILURE) {
      fail(ErrorCode::device_failure, "OpenCL could not compile {}: {}", name,
           trim(query_text(api_->clGetProgramBuildInfo, program.get(), device_,
                           cl_program_build_info{CL_PROGRAM_BUILD_LOG})));
    }
    check(status, "compiling");
    return std::make_unique<ClProgram>(*api_, std::move(program));
  }

  std::shared_ptr<const Api> api_;
  cl_device_id device_;
  std::string options_;
  std::mutex mutex_;
  Owned<cl_context> context_{nullptr, nullptr};
};

}  // namespace

std::unique_ptr<Device> make_device(Device::Description description, std::shared_ptr<const Api> api,
                                    cl_device_id device, std::string build_options) {
  return std::make_unique<ClDevice>(std::move(description), std::move(api), device,
                                    std::move(build_options));
}

}  // namespace inspan::opencl
