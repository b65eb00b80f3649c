#include "device/opencl/opencl_device.h"

#include <algorithm>
#include <mutex>

#include "core/fail.h"
#include "core/text.h"
#include "device/driver_call.h"
#include "device/opencl/opencl_api.h"

namespace inspan::opencl {
namespace {

class ClBuffer final : public DeviceBuffer {
 public:
  explicit ClBuffer(Owned<cl_mem> memory) : memory_(std::move(memory)) {}

  static cl_mem handle_of(const DeviceBuffer& buffer) {
    return static_cast<const ClBuffer&>(buffer).memory_.get();
  }

 private:
  Owned<cl_mem> memory_;
};

class ClProgram final : public Program {
 public:
  ClProgram(const Api& api, Owned<cl_program> program) : api_(api), program_(std::move(program)) {}

  [[nodiscard]] std::string binary() const override {
    std::size_t size = 0;
    check(api_.clGetProgramInfo(handle(), CL_PROGRAM_BINARY_SIZES, sizeof size, &size, nullptr),
          "sizing a binary");
    std::string bytes(size, '\0');
    char* target = bytes.data();
    check(api_.clGetProgramInfo(handle(), CL_PROGRAM_BINARIES, sizeof target,
                                static_cast<void*>(&target), nullptr),
          "fetching a binary");
    return bytes;
  }

  [[nodiscard]] cl_program handle() const { return program_.get(); }

 private:
  const Api& api_;
  Owned<cl_program> program_;
};

class ClQueue final : public Queue {
 public:
  ClQueue(const Api& api, cl_context context, cl_device_id device)
      : api_(api),
        device_(device),
        queue_(create("creating a queue", api.clReleaseCommandQueue, api.clCreateCommandQueue,
                      context, device, cl_command_queue_properties{0})) {}

  void upload(DeviceBuffer& to, std::span<const std::byte> from, std::size_t offset) override {
    run("uploading", api_.clEnqueueWriteBuffer, ClBuffer::handle_of(to), cl_bool{CL_TRUE}, offset,
        from.size(), from.data());
  }

  void download(std::span<std::byte> to, const DeviceBuffer& from, std::size_t offset) override {
    run("downloading", api_.clEnqueueReadBuffer, ClBuffer::handle_of(from), cl_bool{CL_TRUE},
        offset, to.size(), to.data());
  }

  void zero(DeviceBuffer& buffer, std::size_t bytes) override {
    const cl_uint pattern = 0;
    run("clearing", api_.clEnqueueFillBuffer, ClBuffer::handle_of(buffer), &pattern,
        bytes % sizeof pattern == 0 ? sizeof pattern : 1, std::size_t{0}, bytes);
  }

  void launch(const Program& program, const Launch& launch) override {
    // A kernel object holds its arguments, so threads cannot share one.
    const std::string doing = "running " + launch.kernel;
    const auto kernel =
        create(doing, api_.clReleaseKernel, api_.clCreateKernel,
               static_cast<const ClProgram&>(program).handle(), launch.kernel.c_str());
    cl_uint index = 0;
    for (const KernelArgument& argument : launch.arguments) {
      check(set_argument(kernel.get(), index++, argument), doing);
    }
    std::size_t most = 0;
    check(api_.clGetKernelWorkGroupInfo(kernel.get(), device_, CL_KERNEL_WORK_GROUP_SIZE,
                                        sizeof most, &most, nullptr),
          doing);
    const auto [groups, group_size] = launch.within(most);
    const std::size_t threads = groups * group_size;
    run(doing, api_.clEnqueueNDRangeKernel, kernel.get(), cl_uint{1}, nullptr, &threads,
        &group_size);
  }

 private:
  cl_int set_argument(cl_kernel kernel, cl_uint index, const KernelArgument& argument) const {
    if (argument.buffer() == nullptr) {
      return api_.clSetKernelArg(kernel, index, argument.number_size(), argument.number());
    }
    cl_mem memory = ClBuffer::handle_of(*argument.buffer());
    return api_.clSetKernelArg(kernel, index, sizeof(cl_mem), static_cast<const void*>(&memory));
  }

  /// Waits on the command's event: clFinish need not report that a command failed.
  template <class Enqueue, class... Arguments>
  void run(std::string_view doing, Enqueue enqueue, Arguments... arguments) {
    const DriverCall watched;
    cl_event event = nullptr;
    check(enqueue(queue_.get(), arguments..., 0, nullptr, &event), doing);
    const Owned<cl_event> owner(event, api_.clReleaseEvent);
    check(api_.clWaitForEvents(1, &event), doing);
  }

  const Api& api_;
  cl_device_id device_;
  Owned<cl_command_queue> queue_;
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

  std::unique_ptr<Queue> open_queue() override {
    return std::make_unique<ClQueue>(*api_, context(), device_);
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
