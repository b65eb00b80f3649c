#include "device/cuda_double/host_kernels.h"

#include <ucontext.h>

#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <utility>

namespace cuda_double {
namespace {

struct Fiber {
  ucontext_t context{};
  std::vector<char> stack = std::vector<char>(std::size_t{64} << 10);
  bool is_done = false;
};

struct Index {
  unsigned x = 0;
};

// NOLINTBEGIN: CUDA's own names, and kernels in C.
Index threadIdx;
Index blockIdx;
Index blockDim;
ucontext_t scheduler;
Fiber* running = nullptr;

void __syncthreads() {
  swapcontext(&running->context, &scheduler);
}

int __float2int_rn(float value) {
  return static_cast<int>(std::lrint(value));
}

template <class T>
T atomicAdd(T* address, T value) {
  return std::exchange(*address, *address + value);
}

#define __CUDACC__
#define __global__
#define __device__
#define __shared__ static
#include "device/prelude.cl"
#include "ops/hough/vote.cl"
// NOLINTEND

template <class T>
T unpack(const std::byte* block, ParameterSlot slot) {
  std::array<std::byte, sizeof(T)> bytes{};     // NOLINT(bugprone-sizeof-expression): pointers too.
  if (slot.size != bytes.size()) std::abort();  // The two compilers disagree on a type.
  std::memcpy(bytes.data(), block + slot.offset, bytes.size());
  return std::bit_cast<T>(bytes);
}

template <class... Parameters>
HostKernel wrap(void (*kernel)(Parameters...)) {
  return {{std::is_pointer_v<Parameters>...},
          [kernel](const std::byte* block, const std::vector<ParameterSlot>& slots) {
            [&]<std::size_t... kAt>(std::index_sequence<kAt...>) {
              kernel(unpack<Parameters>(block, slots.at(kAt))...);
            }(std::index_sequence_for<Parameters...>());
          }};
}

const std::function<void()>* thread_body = nullptr;

void run_fiber() {
  (*thread_body)();
  running->is_done = true;
}

[[gnu::noinline]] void start(Fiber& fiber) {
  getcontext(&fiber.context);
  fiber.context.uc_stack = {fiber.stack.data(), 0, fiber.stack.size()};
  fiber.context.uc_link = &scheduler;
  fiber.is_done = false;
  makecontext(&fiber.context, run_fiber, 0);
}

[[gnu::noinline]] void resume(Fiber& fiber) {
  running = &fiber;
  swapcontext(&scheduler, &fiber.context);
}

}  // namespace

const HostKernel& host_kernel(const std::string& name) {
  static const std::map<std::string, HostKernel> kernels = {{"hough_vote", wrap(hough_vote)}};
  return kernels.at(name);
}

void run_grid(unsigned groups, unsigned group_size, const std::function<void()>& thread) {
  std::vector<Fiber> fibers(group_size);
  thread_body = &thread;
  blockDim.x = group_size;
  for (blockIdx.x = 0; blockIdx.x < groups; ++blockIdx.x) {
    for (Fiber& fiber : fibers) start(fiber);
    for (bool any_left = true; any_left;) {
      any_left = false;
      for (threadIdx.x = 0; threadIdx.x < group_size; ++threadIdx.x) {
        Fiber& fiber = fibers[threadIdx.x];
        if (!fiber.is_done) resume(fiber);
        any_left = any_left || !fiber.is_done;
      }
    }
  }
  thread_body = nullptr;
  running = nullptr;
}

}  // namespace cuda_double
