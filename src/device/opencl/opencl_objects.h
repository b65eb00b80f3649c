#pragma once

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "device/device.h"
#include "device/opencl/opencl_api.h"

namespace inspan::opencl {

class ClBuffer final : public DeviceBuffer {
 public:
  explicit ClBuffer(Owned<cl_mem> memory, std::byte* host_memory = nullptr)
      : memory_(std::move(memory)), host_memory_(host_memory) {}

  /// Null unless it wraps some.
  [[nodiscard]] std::byte* host_memory() const { return host_memory_; }

  static cl_mem handle_of(const DeviceBuffer& buffer) {
    return static_cast<const ClBuffer&>(buffer).memory_.get();
  }

 private:
  Owned<cl_mem> memory_;
  std::byte* host_memory_;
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

  /// A kernel object holds its arguments, so it is lent under a lock: `use(kernel, max_threads)`.
  template <class Use>
  void with_kernel(const std::string& name, cl_device_id device, const Use& use) const {
    const std::scoped_lock lock(mutex_);
    auto known = kernels_.find(name);
    if (known == kernels_.end()) {
      Kernel made{create("finding " + name, api_.clReleaseKernel, api_.clCreateKernel, handle(),
                         name.c_str())};
      check(api_.clGetKernelWorkGroupInfo(made.handle.get(), device, CL_KERNEL_WORK_GROUP_SIZE,
                                          sizeof made.max_threads, &made.max_threads, nullptr),
            "sizing " + name);
      // Mesa 22's rusticl gives a limit below the size that a kernel fixes, and runs that.
      std::array<std::size_t, 3> fixed{};
      check(api_.clGetKernelWorkGroupInfo(made.handle.get(), device,
                                          CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof fixed,
                                          fixed.data(), nullptr),
            "sizing " + name);
      made.max_threads = std::max(made.max_threads, fixed[0]);
      known = kernels_.emplace(name, std::move(made)).first;
    }
    use(known->second.handle.get(), known->second.max_threads);
  }

 private:
  struct Kernel {
    Owned<cl_kernel> handle;
    std::size_t max_threads = 0;
  };

  const Api& api_;
  Owned<cl_program> program_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, Kernel> kernels_;
};

std::unique_ptr<Queue> open_command_queue(const Api& api, cl_context context, cl_device_id device);

}  // namespace inspan::opencl
