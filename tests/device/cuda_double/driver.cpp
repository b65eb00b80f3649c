// cuda.h's macros give these functions their versioned names.

#include <cuda.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <list>
#include <mutex>
#include <optional>
#include <set>
#include <utility>

#include "device/cuda_double/card.h"
#include "device/cuda_double/control.h"
#include "device/cuda_double/host_kernels.h"
#include "device/cuda_double/library_calls.h"

struct CUctx_st {
  int device = 0;
  std::size_t retained = 0;
  CUresult fatal_error = CUDA_SUCCESS;  // Every later call gets it too.
  CUresult coming_error = CUDA_SUCCESS;
  bool has_had_fault = false;  // Its user may then lack pinned memory, or lose track of commands.
  cuda_double::CardClock clock{};
  std::shared_ptr<cuda_double::CommandList> default_stream =
      std::make_shared<cuda_double::CommandList>();
};

struct CUfunc_st {
  CUcontext context;
  std::string name;
  std::vector<cuda_double::ParameterSlot> slots;
  cuda_double::HostKernel host;
  double instructions;
  bool has_fixed_group;
};

struct CUmod_st {
  CUcontext context;
  std::list<CUfunc_st> functions;
};

struct CUstream_st {
  CUcontext context;
  std::shared_ptr<cuda_double::CommandList> commands = std::make_shared<cuda_double::CommandList>();
};

struct CUevent_st {
  CUcontext context;
  bool is_timed;
  std::optional<cuda_double::CommandList::Point> point{};
};

namespace cuda_double {
namespace {

constexpr std::size_t kSmallBytes = std::size_t{2} << 20;

/// On a multiple of 256, as the driver's memory is. Pages that are never touched cost nothing.
std::shared_ptr<std::byte> aligned_zeros(std::size_t bytes) {
  std::shared_ptr<std::byte> whole(static_cast<std::byte*>(std::calloc(bytes + 255, 1)), std::free);
  std::byte* start = whole.get() + -reinterpret_cast<std::uintptr_t>(whole.get()) % 256;
  return {std::move(whole), start};
}

struct Allocation {
  CUcontext context;
  std::size_t size;
  bool is_pinned;
  /// Commands hold it too.
  std::shared_ptr<std::byte> bytes = aligned_zeros(size);
};

std::mutex mutex;
bool is_initialised = false;
std::map<int, CUctx_st> contexts;
std::list<CUmod_st> modules;
std::list<CUstream_st> streams;
std::set<CUevent> events;
int library_handles = 0;
/// Small launches run even while only times count, so that a new kernel can be checked.
bool has_just_loaded = false;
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

const std::shared_ptr<CommandList>& commands_of(CUstream stream) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  return stream == CU_STREAM_LEGACY ? current()->default_stream
                                    : find_owned(streams, stream)->commands;
}

const Allocation& allocation_at(CUdeviceptr address) {
  const auto next = allocations.upper_bound(address);
  require(next != allocations.begin() && std::prev(next)->second.context == current(),
          "an address is not of the current context");
  return std::prev(next)->second;
}

std::shared_ptr<std::byte> memory_at(CUdeviceptr address, std::size_t bytes,
                                     bool is_pinned = false) {
  const Allocation& allocation = allocation_at(address);
  const std::size_t offset = address - reinterpret_cast<CUdeviceptr>(allocation.bytes.get());
  require(offset + bytes <= allocation.size, "an access goes past its allocation");
  require(allocation.is_pinned == is_pinned,
          "a copy's host side is not pinned, or the sides are mixed up");
  return {allocation.bytes, allocation.bytes.get() + offset};
}

std::shared_ptr<std::byte> pinned_at(const void* address, std::size_t bytes) {
  if (current()->has_had_fault)
    return {std::shared_ptr<void>(), static_cast<std::byte*>(const_cast<void*>(address))};
  return memory_at(reinterpret_cast<CUdeviceptr>(address), bytes, true);
}

int architecture_of(CUdevice device) {
  require(is_initialised, "cuInit was not called");
  require(static_cast<std::size_t>(device) < control().architectures.size(), "no such device");
  return control().architectures[static_cast<std::size_t>(device)];
}

CUresult crash(CUcontext context, CUresult failure) {
  for (const CUstream_st& stream : streams) {
    if (stream.context == context) stream.commands->drop_all();
  }
  return context->fatal_error = failure;
}

CUevent_st& owned(CUevent event) {
  require(events.contains(event) && event->context == current(),
          "an event is not of the current context");
  return *event;
}

const CommandList::Point& point_of(CUevent event) {
  const std::optional<CommandList::Point>& point = owned(event).point;
  if (!point) throw Violation{"an event was not recorded"};
  return *point;
}

void* allocate(std::size_t bytes, bool is_pinned) {
  require(bytes > 0, "the size is zero");
  const Allocation allocation{current(), bytes, is_pinned};
  if (!control().only_times) std::memset(allocation.bytes.get(), 0xCD, bytes);
  allocations.emplace(reinterpret_cast<CUdeviceptr>(allocation.bytes.get()), allocation);
  return allocation.bytes.get();
}

void release(CUdeviceptr address, bool is_pinned) {
  const bool is_in_use = memory_at(address, 0, is_pinned).use_count() > 2;
  allocations.erase(address);
  require(!is_in_use || current()->has_had_fault, "a command that is queued uses the memory");
}

enum class Faults : bool { never, as_planted };

template <class Body>
CUresult call(const char* name, const Body& body, Faults faults = Faults::as_planted) {
  const std::scoped_lock lock(mutex);
  if (faults == Faults::as_planted) {
    CUcontext context = context_stack.empty() ? nullptr : context_stack.back();
    if (control().calls++ == control().failing_call) {
      const auto failure = static_cast<CUresult>(control().failure);
      if (context != nullptr) context->has_had_fault = true;
      if (context == nullptr || failure != CUDA_ERROR_ILLEGAL_ADDRESS) return failure;
      if (!control().fails_late) return crash(context, failure);
      context->coming_error = failure;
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

void enqueue(CUstream stream, CardClock::Engine engine, const std::string& name, double seconds,
             std::function<void()> command) {
  CommandList& commands = *commands_of(stream);
  commands.add(std::move(command), current()->clock.book(engine, name, commands.end(), seconds));
}

void enqueue_copy(CUstream stream, CardClock::Engine engine, const std::shared_ptr<std::byte>& to,
                  const std::shared_ptr<std::byte>& from, std::size_t bytes) {
  const bool is_up = engine == CardClock::Engine::upload;
  const bool is_skipped = is_up && control().only_times && bytes > kSmallBytes;
  const bool gives_zeros = !is_up && control().samples_launches && !has_just_loaded;
  enqueue(stream, engine, is_up ? "upload" : "download", CardClock::copy_seconds(bytes), [=] {
    gives_zeros ? std::memset(to.get(), 0, bytes)
                : std::memcpy(to.get(), from.get(), is_skipped ? 0 : bytes);
  });
}

/// A card has room for 256 threads of any kernel. Other kernels must bear with a lower limit too.
int max_threads_of(const CUfunc_st& function) {
  return function.has_fixed_group ? 256 : control().max_threads;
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
  }
  return words;
}

}  // namespace

Control& control() {
  static Control settings;
  return settings;
}

std::size_t live_objects() {
  std::size_t count = modules.size() + streams.size() + events.size() + allocations.size();
  for (const auto& [device, context] : contexts) count += context.retained;
  return count + static_cast<std::size_t>(library_handles);
}

bool count_handle(const char* name, int change) {
  const auto count = [&] {
    current();
    library_handles += change;
  };
  return call(name, count, change > 0 ? Faults::as_planted : Faults::never) == CUDA_SUCCESS;
}

bool enqueue_library_call(const char* name, CUstream stream, const std::vector<Extent>& extents,
                          const std::function<void()>& work) {
  const auto queue = [&] {
    std::vector<std::shared_ptr<std::byte>> buffers(extents.size());
    std::ranges::transform(extents, buffers.begin(), [](const Extent& extent) {
      return memory_at(reinterpret_cast<CUdeviceptr>(extent.first), extent.bytes);
    });
    enqueue(stream, CardClock::Engine::compute, name, 0, [work, buffers] { work(); });
  };
  return call(name, queue) == CUDA_SUCCESS;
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
        {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, control().card.multiprocessors},
        {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR,
         control().card.threads_per_multiprocessor},
        {CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID, 0},
        {CU_DEVICE_ATTRIBUTE_PCI_BUS_ID, 0x65 + device},
        {CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID, 0}};
    require(values.contains(attribute), "an attribute that the double lacks");
    *value = values.at(attribute);
  });
}

CUresult cuDeviceGetUuid(CUuuid* uuid, CUdevice device) {
  return call(__func__, [&] { std::ranges::fill(uuid->bytes, static_cast<char>(0xA0 + device)); });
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

CUresult cuCtxSynchronize() {
  return call(__func__, [&] {
    const auto finish = [](const std::shared_ptr<CommandList>& commands) {
      CommandList::Point{commands, commands->size()}.reach();
    };
    finish(current()->default_stream);
    for (const CUstream_st& stream : streams) {
      if (stream.context == current()) finish(stream.commands);
    }
  });
}

CUresult cuPointerGetAttribute(void* value, CUpointer_attribute attribute, CUdeviceptr address) {
  bool is_known = false;
  const CUresult result = call(__func__, [&] {
    require(attribute == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL, "an attribute that the double lacks");
    const auto next = allocations.upper_bound(address);
    is_known = next != allocations.begin() &&
               address - std::prev(next)->first < std::prev(next)->second.size;
    if (is_known) *static_cast<int*>(value) = std::prev(next)->second.context->device;
  });
  return result == CUDA_SUCCESS && !is_known ? CUDA_ERROR_INVALID_VALUE : result;
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return call(__func__, [&] {
    const std::string source = static_cast<const char*>(image);  // See nvrtc_double.cpp.
    const Cubin cubin =
        read_cubin(static_cast<const char*>(image) + source.size() / 8 * 8 + 8).value_or(Cubin());
    require(cubin.architecture == architecture_of(current()->device),
            "the image is not a cubin for this card");
    has_just_loaded = true;
    *module = &modules.emplace_back(CUmod_st{current(), {}});
    for (const auto& [name, slots] : cubin.kernels) {
      (*module)->functions.push_back({current(), name, slots, host_kernel(source, cubin, name),
                                      static_cast<double>(cubin.instructions.at(name)),
                                      source.find("#define GROUP_THREADS") != std::string::npos});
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

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  return call(__func__, [&] {
    require(attribute == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
            "an attribute that the double lacks");
    *value = max_threads_of(*function);
  });
}

CUresult cuMemAlloc(CUdeviceptr* address, std::size_t bytes) {
  return call(__func__, [&] { *address = reinterpret_cast<CUdeviceptr>(allocate(bytes, false)); });
}

CUresult cuMemFree(CUdeviceptr address) {
  return call(__func__, [&] { release(address, false); }, Faults::never);
}

CUresult cuMemHostAlloc(void** address, std::size_t bytes, unsigned /*flags*/) {
  return call(__func__, [&] { *address = allocate(bytes, true); });
}

CUresult cuMemFreeHost(void* address) {
  return call(
      __func__, [&] { release(reinterpret_cast<CUdeviceptr>(address), true); }, Faults::never);
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, std::size_t bytes, CUstream stream) {
  return call(__func__, [&] {
    enqueue_copy(stream, CardClock::Engine::upload, memory_at(to, bytes), pinned_at(from, bytes),
                 bytes);
  });
}

CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, std::size_t bytes, CUstream stream) {
  return call(__func__, [&] {
    enqueue_copy(stream, CardClock::Engine::download, pinned_at(to, bytes), memory_at(from, bytes),
                 bytes);
  });
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, std::size_t bytes, CUstream stream) {
  return call(__func__, [&] {
    enqueue(stream, CardClock::Engine::compute, "clear",
            static_cast<double>(bytes) / control().card.memory_bytes_per_second,
            [=, memory = memory_at(to, bytes)] { std::memset(memory.get(), value, bytes); });
  });
}

CUresult cuStreamCreate(CUstream* stream, unsigned /*flags*/) {
  return call(__func__, [&] { *stream = &streams.emplace_back(CUstream_st{current()}); });
}

CUresult cuStreamDestroy(CUstream stream) {
  const auto destroy = [&] {
    const auto found = find_owned(streams, stream);
    found->commands->drop_all();
    streams.erase(found);
  };
  return call(__func__, destroy, Faults::never);
}

CUresult cuStreamWaitEvent(CUstream stream, CUevent event, unsigned /*flags*/) {
  return call(__func__, [&] { commands_of(stream)->wait_for(point_of(event)); });
}

CUresult cuEventCreate(CUevent* event, unsigned flags) {
  return call(__func__, [&] {
    *event =
        *events.insert(new CUevent_st{current(), (flags & CU_EVENT_DISABLE_TIMING) == 0}).first;
  });
}

CUresult cuEventDestroy(CUevent event) {
  return call(__func__, [&] { delete events.extract(&owned(event)).value(); }, Faults::never);
}

CUresult cuEventRecord(CUevent event, CUstream stream) {
  return call(__func__, [&] {
    const std::shared_ptr<CommandList>& commands = commands_of(stream);
    owned(event).point = {commands, commands->size(), std::max(commands->end(), CardClock::now())};
  });
}

CUresult cuEventQuery(CUevent event) {
  CUresult state = CUDA_SUCCESS;
  const auto ask = [&] {
    const CommandList::Point& point = point_of(event);
    if (current()->coming_error != CUDA_SUCCESS) crash(current(), current()->coming_error);
    state = current()->fatal_error;
    if (CardClock::now() < point.time + control().card.slowdown * control().card.latency_seconds)
      state = CUDA_ERROR_NOT_READY;
    if (state == CUDA_SUCCESS) point.reach();
  };
  const CUresult result = call(__func__, ask, Faults::never);
  return result != CUDA_SUCCESS ? result : state;
}

// The first version, which every driver has.
#undef cuEventElapsedTime
extern "C" CUresult cuEventElapsedTime(float* milliseconds, CUevent start, CUevent end) {
  const auto measure = [&] {
    require(owned(start).is_timed && owned(end).is_timed, "an event is not timed");
    *milliseconds = static_cast<float>(1e3 * (point_of(end).time - point_of(start).time));
  };
  return call(__func__, measure, Faults::never);
}

CUresult cuLaunchKernel(CUfunction function, unsigned groups, unsigned grid_y, unsigned grid_z,
                        unsigned threads, unsigned block_y, unsigned block_z, unsigned shared_bytes,
                        CUstream stream, void** parameters, void** extra) {
  return call(__func__, [&] {
    require(function->context == current(), "the kernel is not of the current context");
    require(groups > 0 && threads > 0 && std::cmp_less_equal(threads, max_threads_of(*function)),
            "the launch's size is out of range");
    require(grid_y * grid_z * block_y * block_z == 1 && shared_bytes == 0 && parameters == nullptr,
            "a feature that the double lacks");
    std::vector<long long> words = checked_arguments(*function, extra);
    std::vector<std::shared_ptr<std::byte>> buffers;
    std::size_t bytes = 0;
    for (std::size_t at = 0; at < words.size(); ++at) {
      if (function->host.letters[at] != 'p') continue;
      buffers.push_back(memory_at(static_cast<CUdeviceptr>(words[at]), 1));
      bytes += allocation_at(static_cast<CUdeviceptr>(words[at])).size;
    }
    const double all_threads = static_cast<double>(groups) * threads;
    ThreadWork work{function->instructions, std::min(static_cast<double>(bytes) / all_threads,
                                                     8 * static_cast<double>(buffers.size()))};
    if (control().describe_work) control().describe_work(function->name, words, work);
    has_just_loaded = has_just_loaded && bytes <= kSmallBytes;
    enqueue(stream, CardClock::Engine::compute, function->name,
            CardClock::kernel_seconds(all_threads, work),
            [groups, threads, kernel = function->host.call,
             sample = LaunchSample{function->name, all_threads, function->instructions},
             runs = has_just_loaded || !control().only_times, words = std::move(words),
             buffers = std::move(buffers)] {
              const auto thread = [&] { kernel(words.data()); };
              if (runs) return run_grid(groups, threads, thread);
              if (control().samples_launches)
                count_steps(threads, thread, control().samples.emplace_back(sample));
            });
  });
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
