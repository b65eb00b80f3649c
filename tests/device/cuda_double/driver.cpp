// cuda.h's macros give these functions their versioned names.

#include <cuda.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <list>
#include <mutex>
#include <utility>

#include "device/cuda_double/control.h"
#include "device/cuda_double/host_kernels.h"

struct CUctx_st {
  int device = 0;
  std::size_t retained = 0;
  CUresult fatal_error = CUDA_SUCCESS;  // Every later call gets it too.
};

struct CUfunc_st {
  CUcontext context;
  std::string name;
  std::vector<cuda_double::ParameterSlot> slots;
  cuda_double::HostKernel host;
};

struct CUmod_st {
  CUcontext context;
  std::list<CUfunc_st> functions;
};

struct CUstream_st {
  CUcontext context;
  std::vector<std::function<void()>> pending;  // Run only when waited for, so a missing wait shows.
};

namespace cuda_double {
namespace {

constexpr int kMaxThreads = 32;  // Fewer than are asked for, as with a kernel of many registers.

struct Allocation {
  CUcontext context;
  std::vector<std::byte> bytes;
};

std::mutex mutex;
bool is_initialised = false;
std::map<int, CUctx_st> contexts;
std::list<CUmod_st> modules;
std::list<CUstream_st> streams;
std::map<CUdeviceptr, Allocation> allocations;
thread_local std::vector<CUcontext> context_stack;

struct Violation {
  std::string what;
};

void require(bool holds, const char* what) {
  if (!holds) throw Violation{what};
}

CUcontext current() {
  require(!context_stack.empty() && context_stack.back()->retained > 0, "no context is current");
  return context_stack.back();
}

template <class Object>
typename std::list<Object>::iterator find_owned(std::list<Object>& objects, const Object* handle) {
  const auto found =
      std::ranges::find(objects, handle, [](const Object& object) { return &object; });
  require(found != objects.end() && found->context == current(),
          "a handle is not of the current context");
  return found;
}

std::byte* memory_at(CUdeviceptr address, std::size_t bytes) {
  const auto next = allocations.upper_bound(address);
  require(next != allocations.begin() && std::prev(next)->second.context == current(),
          "an address is not of the current context");
  auto& [start, allocation] = *std::prev(next);
  require(address - start + bytes <= allocation.bytes.size(), "an access goes past its allocation");
  return allocation.bytes.data() + (address - start);
}

int architecture_of(CUdevice device) {
  require(is_initialised, "cuInit was not called");
  require(static_cast<std::size_t>(device) < control().architectures.size(), "no such device");
  return control().architectures[static_cast<std::size_t>(device)];
}

enum class Faults : bool { never, as_planted };

template <class Body>
CUresult call(const char* name, const Body& body, Faults faults = Faults::as_planted) {
  const std::scoped_lock lock(mutex);
  if (faults == Faults::as_planted) {
    CUcontext context = context_stack.empty() ? nullptr : context_stack.back();
    if (control().calls++ == control().failing_call) {
      const auto failure = static_cast<CUresult>(control().failure);
      if (context != nullptr && failure == CUDA_ERROR_ILLEGAL_ADDRESS) {
        context->fatal_error = failure;
      }
      for (CUstream_st& stream : streams) {
        if (stream.context == context) stream.pending.clear();
      }
      return failure;
    }
    if (context != nullptr && context->fatal_error != CUDA_SUCCESS) return context->fatal_error;
  }
  try {
    body();
    return CUDA_SUCCESS;
  } catch (const Violation& violation) {
    control().violations.push_back(std::string(name) + ": " + violation.what);
    return CUDA_ERROR_INVALID_VALUE;
  }
}

void enqueue(CUstream stream, std::function<void()> command) {
  find_owned(streams, stream)->pending.push_back(std::move(command));
}

std::vector<long long> checked_arguments(const CUfunc_st& function, void** extra) {
  if (extra == nullptr) throw Violation{"there are no arguments"};
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  require(extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER && extra[2] == CU_LAUNCH_PARAM_BUFFER_SIZE &&
              extra[4] == CU_LAUNCH_PARAM_END,
          "the arguments are not one packed block");
  const std::size_t size = *static_cast<std::size_t*>(extra[3]);
  require(size == function.slots.back().offset + function.slots.back().size,
          "the arguments' size is not the compiled kernel's");
  const auto* block = static_cast<const std::byte*>(extra[1]);
  std::vector<long long> words(function.slots.size());
  for (std::size_t at = 0; at < words.size(); ++at) {
    const auto [offset, bytes] = function.slots[at];
    const char letter = function.host.letters.at(at);
    require(letter == 'p' ? bytes == 8 : letter == static_cast<char>('0' + bytes),
            "the two compilers disagree on a type");
    std::memcpy(&words[at], block + offset, bytes);
    if (letter == 'p') memory_at(static_cast<CUdeviceptr>(words[at]), 1);
  }
  return words;
}

}  // namespace

Control& control() {
  static Control settings;
  return settings;
}

std::size_t live_objects() {
  std::size_t count = modules.size() + streams.size() + allocations.size();
  for (const auto& [device, context] : contexts) count += context.retained;
  return count;
}

std::size_t context_depth() {
  return context_stack.size();
}

}  // namespace cuda_double

using namespace cuda_double;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

CUresult cuInit(unsigned flags) {
  if (control().init_status != 0) return static_cast<CUresult>(control().init_status);
  return call(__func__, [&] {
    require(flags == 0, "flags must be 0");
    is_initialised = true;
  });
}

CUresult cuGetErrorName(CUresult error, const char** name) {
  *name = error == CUDA_ERROR_ILLEGAL_ADDRESS ? "CUDA_ERROR_ILLEGAL_ADDRESS" : nullptr;
  return *name != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuDriverGetVersion(int* version) {
  return call(__func__, [&] { *version = CUDA_VERSION; });
}

CUresult cuDeviceGetCount(int* count) {
  return call(__func__, [&] { *count = static_cast<int>(control().architectures.size()); });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return call(__func__, [&] { architecture_of(*device = ordinal); });
}

CUresult cuDeviceGetName(char* name, int length, CUdevice device) {
  return call(__func__, [&] {
    std::snprintf(name, static_cast<std::size_t>(length), "Test double %d",
                  architecture_of(device));
  });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  return call(__func__, [&] {
    const std::map<CUdevice_attribute, int> values = {
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, architecture_of(device) / 10},
        {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, architecture_of(device) % 10},
        {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 40},
        {CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID, 0},
        {CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, 0x65 + device},
        {CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID, 0}};
    require(values.contains(attribute), "an attribute that the double lacks");
    *value = values.at(attribute);
  });
}

CUresult cuDeviceTotalMem(std::size_t* bytes, CUdevice /*device*/) {
  return call(__func__, [&] { *bytes = std::size_t{16} << 30; });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return call(__func__, [&] {
    architecture_of(device);
    *context = &contexts[device];
    if ((*context)->retained++ == 0) **context = {.device = device, .retained = 1};
  });
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  return call(
      __func__, [&] { require(contexts[device].retained-- > 0, "it was not retained"); },
      Faults::never);
}

CUresult cuCtxPushCurrent(CUcontext context) {
  return call(__func__, [&] { context_stack.push_back(context); }, Faults::never);
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  const auto pop = [&] {
    *context = current();
    context_stack.pop_back();
  };
  return call(__func__, pop, Faults::never);
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return call(__func__, [&] {
    const std::string source = static_cast<const char*>(image);  // See nvrtc_double.cpp.
    const Cubin cubin =
        read_cubin(static_cast<const char*>(image) + source.size() / 8 * 8 + 8).value_or(Cubin());
    require(cubin.architecture == architecture_of(current()->device),
            "the image is not a cubin for this card");
    *module = &modules.emplace_back(CUmod_st{current(), {}});
    for (const auto& [name, slots] : cubin.kernels) {
      (*module)->functions.push_back({current(), name, slots, host_kernel(source, cubin, name)});
    }
  });
}

CUresult cuModuleUnload(CUmodule module) {
  return call(__func__, [&] { modules.erase(find_owned(modules, module)); }, Faults::never);
}

CUresult cuModuleGetFunction(CUfunction* function, CUmodule module, const char* name) {
  return call(__func__, [&] {
    auto& functions = find_owned(modules, module)->functions;
    const auto found = std::ranges::find(functions, name, &CUfunc_st::name);
    require(found != functions.end(), "the cubin has no such kernel");
    *function = &*found;
  });
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction /*function*/) {
  return call(__func__, [&] {
    require(attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
            "an attribute that the double lacks");
    *value = kMaxThreads;
  });
}

CUresult cuMemAlloc(CUdeviceptr* address, std::size_t bytes) {
  return call(__func__, [&] {
    require(bytes > 0, "the size is zero");
    Allocation allocation{current(), std::vector<std::byte>(bytes, std::byte{0xCD})};
    *address = reinterpret_cast<CUdeviceptr>(allocation.bytes.data());
    allocations.emplace(*address, std::move(allocation));
  });
}

CUresult cuMemFree(CUdeviceptr address) {
  const auto release = [&] {
    memory_at(address, 0);
    allocations.erase(address);
  };
  return call(__func__, release, Faults::never);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, std::size_t bytes, CUstream stream) {
  return call(__func__, [&] {
    enqueue(stream, [=, memory = memory_at(to, bytes)] { std::memcpy(memory, from, bytes); });
  });
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  return call(__func__, [&] {
    enqueue(stream, [=, memory = memory_at(from, bytes)] { std::memcpy(to, memory, bytes); });
  });
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, std::size_t bytes, CUstream stream) {
  return call(__func__, [&] {
    enqueue(stream, [=, memory = memory_at(to, bytes)] { std::memset(memory, value, bytes); });
  });
}

CUresult cuStreamCreate(CUstream* stream, unsigned /*flags*/) {
  return call(__func__, [&] { *stream = &streams.emplace_back(CUstream_st{current(), {}}); });
}

CUresult cuStreamDestroy(CUstream stream) {
  return call(__func__, [&] { streams.erase(find_owned(streams, stream)); }, Faults::never);
}

CUresult cuStreamSynchronize(CUstream stream) {
  return call(__func__, [&] {
    for (const auto& command : std::exchange(find_owned(streams, stream)->pending, {})) command();
  });
}

CUresult cuLaunchKernel(CUfunction function, unsigned groups, unsigned grid_y, unsigned grid_z,
                        unsigned threads, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void** parameters, void** extra) {
  return call(__func__, [&] {
    require(function->context == current(), "the kernel is not of the current context");
    require(groups > 0 && threads > 0 && threads <= kMaxThreads,
            "the launch's size is out of range");
    require(grid_y * grid_z * block_y * block_z == 1 && shared_bytes == 0 && parameters == nullptr,
            "a feature that the double lacks");
    enqueue(stream, [=, words = checked_arguments(*function, extra)] {
      run_grid(groups, threads, [&] { function->host.call(words.data()); });
    });
  });
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
