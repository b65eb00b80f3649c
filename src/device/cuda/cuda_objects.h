#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "device/cuda/cuda_api.h"
#include "device/device.h"
#include "device/driver_call.h"

namespace inspan::cuda {

/// A card's primary context, which the CUDA runtime and other libraries in the process share.
class Context : DeviceObject {
 public:
  Context(std::shared_ptr<const Api> api, int device) : api_(std::move(api)), device_(device) {}
  ~Context() override {
    if (handle_ != nullptr) api_->cuDevicePrimaryCtxRelease(device_);
  }

  /// Calls `body(api)` with the context current, and leaves the thread's own as it was.
  template <class Body>
  void call(std::string_view doing, const Body& body, bool is_fatal = false) {
    const DriverCall watched;
    api_->check(api_->cuCtxPushCurrent(handle()), "entering the context");
    const Status status = body(*api_);
    CUctx_st* popped = nullptr;
    api_->cuCtxPopCurrent(&popped);
    api_->check(status, doing, is_fatal);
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
  CudaBuffer(Context& context, std::size_t bytes) : owner_(&context) {
    context.call("allocating", [&](const Api& api) { return api.cuMemAlloc(&address_, bytes); });
  }
  /// Over another library's memory.
  explicit CudaBuffer(Address address) : address_(address) {}
  ~CudaBuffer() override {
    if (owner_ != nullptr) owner_->release([&](const Api& api) { return api.cuMemFree(address_); });
  }

  static Address address_of(const DeviceBuffer& buffer) {
    return static_cast<const CudaBuffer&>(buffer).address_;
  }

 private:
  Context* owner_ = nullptr;
  Address address_ = 0;
};

class CudaProgram final : public Program {
 public:
  struct Function {
    CUfunc_st* handle = nullptr;
    int max_threads = 0;
  };

  CudaProgram(Context& context, std::string image) : context_(context), image_(std::move(image)) {
    context_.call("loading a kernel",
                  [&](const Api& api) { return api.cuModuleLoadData(&module_, image_.data()); });
  }
  ~CudaProgram() override {
    context_.release([&](const Api& api) { return api.cuModuleUnload(module_); });
  }

  [[nodiscard]] std::string binary() const override { return image_; }

  Function function(const std::string& name) const {
    const std::scoped_lock lock(mutex_);
    if (const auto known = functions_.find(name); known != functions_.end()) return known->second;
    Function found;
    context_.call("finding " + name, [&](const Api& api) {
      const Status status = api.cuModuleGetFunction(&found.handle, module_, name.c_str());
      if (status != kSuccess) return status;
      return api.cuFuncGetAttribute(&found.max_threads, kFunctionMaxThreads, found.handle);
    });
    return functions_[name] = found;
  }

 private:
  Context& context_;
  std::string image_;
  CUmod_st* module_ = nullptr;
  mutable std::mutex mutex_;
  mutable std::map<std::string, Function> functions_;
};

std::unique_ptr<Queue> open_stream(Context& context);
std::unique_ptr<Interchange> make_interchange(Context& context, int ordinal);

}  // namespace inspan::cuda
