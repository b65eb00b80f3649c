#include "device/cuda_double/host_kernels.h"

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <deque>
#include <filesystem>
#include <fstream>
#include <numeric>
#include <utility>

#include "device/cuda_double/thread_place.h"

namespace cuda_double {
namespace {

/// swapcontext calls the system each time, so it only starts a fiber, and the compiler's jumps do
/// the rest.
using Jump = std::array<void*, 5>;

struct Fiber {
  ucontext_t context{};
  std::vector<char> stack = std::vector<char>(std::size_t{64} << 10);
  Jump jump{};
  bool has_begun = false;
  bool is_done = false;
};

[[gnu::noinline]] void jump_to(Jump& jump) {
  __builtin_longjmp(jump.data(), 1);
}

[[gnu::noinline]] void switch_over(Jump& from, Jump& to) {
  if (__builtin_setjmp(from.data()) == 0) jump_to(to);
}

std::deque<Fiber> fibers;
Jump scheduler;
Fiber* running = nullptr;
ThreadPlace place{{}, {}, {}, [] { switch_over(running->jump, scheduler); }};
const std::function<void()>* thread_body = nullptr;

[[noreturn]] void run_fiber() {
  for (;; place.barrier()) {
    (*thread_body)();
    running->is_done = true;
  }
}

[[gnu::noinline]] void begin(Fiber& fiber) {
  getcontext(&fiber.context);
  fiber.context.uc_stack = {fiber.stack.data(), 0, fiber.stack.size()};
  makecontext(&fiber.context, run_fiber, 0);
  if (__builtin_setjmp(scheduler.data()) == 0) setcontext(&fiber.context);
}

/// Up to its next barrier, or to its end; after that it starts afresh.
void resume(Fiber& fiber) {
  running = &fiber;
  fiber.is_done = false;
  std::exchange(fiber.has_begun, true) ? switch_over(scheduler, fiber.jump) : begin(fiber);
}

void* compile(const std::string& source, const Cubin& cubin, std::size_t serial) {
  const std::string stem =
      std::filesystem::temp_directory_path() /
      ("cuda-double-" + std::to_string(getpid()) + "-" + std::to_string(serial));
  std::ofstream text(stem + ".cpp");
  text << source << '\n';
  for (const auto& [name, slots] : cubin.kernels) text << "EXPORT_KERNEL(" << name << ")\n";
  text.close();
  const std::string command =
      HOST_COMPILE +
      std::string(control().samples_launches ? " -fsanitize-coverage=trace-pc" : "") + " '" + stem +
      ".cpp' -o '" + stem + ".so'";
  void* library =
      std::system(command.c_str()) == 0 ? dlopen((stem + ".so").c_str(), RTLD_NOW) : nullptr;
  for (const char* extension : {".cpp", ".so"}) std::filesystem::remove(stem + extension);
  if (library == nullptr) std::abort();
  *static_cast<const ThreadPlace**>(dlsym(library, "thread_place")) = &place;
  return library;
}

}  // namespace

HostKernel host_kernel(const std::string& source, const Cubin& cubin, const std::string& name) {
  static std::map<std::string, void*> libraries;
  void*& library = libraries[source];
  if (library == nullptr) library = compile(source, cubin, libraries.size());
  const auto letters =
      reinterpret_cast<const char* (*)()>(dlsym(library, ("letters_of_" + name).c_str()));
  return {letters(),
          reinterpret_cast<void (*)(const long long*)>(dlsym(library, ("call_" + name).c_str()))};
}

void run_grid(unsigned groups, unsigned group_size, const std::function<void()>& thread) {
  if (fibers.size() < group_size) fibers.resize(group_size);
  thread_body = &thread;
  place.group_size.x = group_size;
  for (place.group.x = 0; place.group.x < groups; ++place.group.x) {
    place.thread.x = 0;
    resume(fibers[0]);
    // If one thread meets no barrier then none does, and they need no stacks of their own.
    const bool has_barriers = !fibers[0].is_done;
    for (place.thread.x = 1; place.thread.x < group_size; ++place.thread.x) {
      has_barriers ? resume(fibers[place.thread.x]) : thread();
    }
    for (bool any_left = has_barriers; any_left;) {
      any_left = false;
      for (place.thread.x = 0; place.thread.x < group_size; ++place.thread.x) {
        Fiber& fiber = fibers[place.thread.x];
        if (!fiber.is_done) resume(fiber);
        any_left = any_left || !fiber.is_done;
      }
    }
  }
  thread_body = nullptr;
  running = nullptr;
}

void count_steps(unsigned group_size, const std::function<void()>& thread, LaunchSample& sample) {
  const std::size_t bytes = group_size * sizeof(double);
  auto* steps = static_cast<double*>(
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0));
  if (fibers.size() < group_size) fibers.resize(group_size);
  const pid_t child =
      _Fork();  // The handlers of fork would take locks that the caller's threads hold.
  if (child == 0) {
    place.steps = steps;
    run_grid(1, group_size, thread);
    _exit(0);
  }
  int status = 0;
  waitpid(child, &status, 0);
  sample.longest_steps = status == 0 ? *std::max_element(steps, steps + group_size) : HUGE_VAL;
  sample.mean_steps = std::accumulate(steps, steps + group_size, 0.0) / group_size;
  munmap(steps, bytes);
}

}  // namespace cuda_double
