#include "schedule/device_slot.h"

#include <algorithm>

#include "core/fail.h"
#include "core/text.h"

namespace inspan {
namespace {

// Other programs share the device, so little is held between tasks.
constexpr std::size_t kMaxIdleWorkspaces = 4;
constexpr std::size_t kMaxIdleWorkspaceBytes = 64 * kMebibyte;

std::size_t budget_for(const Device& device) {
  const auto setting = environment("INSPAN_DEVICE_MEMORY");
  if (!setting) return device.info().memory_bytes / 2;
  const std::size_t bytes = parse_number<std::size_t>(*setting).value_or(0);
  if (bytes == 0) {
    fail(ErrorCode::invalid_argument, "INSPAN_DEVICE_MEMORY must be a number of bytes, not {}",
         quote(*setting));
  }
  return std::min(bytes, device.info().memory_bytes);
}

}  // namespace

DeviceSlot::DeviceSlot(std::unique_ptr<Device> device, const DiskCache& cache, Gate& gate)
    : device_(std::move(device)),
      cache_(cache),
      gate_(gate),
      memory_budget_(budget_for(*device_)) {}

std::optional<std::string> DeviceSlot::failure() const {
  const std::scoped_lock lock(mutex_);
  return failure_;
}

void DeviceSlot::disable(std::string reason) {
  const std::scoped_lock lock(mutex_);
  if (!failure_) failure_ = std::move(reason);
  idle_.clear();
}

std::shared_ptr<const Program> DeviceSlot::prepare(const Task& task, Job& job, Startup& startup) {
  const KernelSource source = task.kernel();
  const std::scoped_lock preparing(preparing_);
  if (auto prepared_meanwhile = trusted_program(source)) return prepared_meanwhile;

  // Two cards of one model share a toolchain, but each must earn its own trust.
  const std::string& address = device_->info().pci_address;
  const std::string key = fmt::format("kernel for {}; {}\n{}", address.empty() ? id() : address,
                                      device_->toolchain(), with_prelude(source));
  std::shared_ptr<const Program> program = load_cached(key, job);
  startup = program == nullptr ? Startup::compiling : Startup::loading;
  if (startup == Startup::compiling) {
    {
      const ProfileScope scope(job.profiler(), "compile", id(), Activity::setup);
      program = device_->compile(source);
    }
    const ProfileScope scope(job.profiler(), "known answers", id(), Activity::setup);
    job.checkpoint();
    // A job of its own keeps the trial out of the user's profile and progress.
    Job trial({.threads = 1}, {.simd = job.simd()});
    if (!task.passes_known_answers(*this, *program, trial)) {
      fail(ErrorCode::device_failure, "the kernel {} gave a wrong answer to a known problem",
           source.name);
    }
    cache_.store(key, program->binary());
  }
  programs_.keep(source.text, program);
  return program;
}

std::unique_ptr<Program> DeviceSlot::load_cached(const std::string& key, Job& job) {
  const std::optional<std::string> binary = cache_.load(key);
  if (!binary || binary->empty()) return nullptr;
  const ProfileScope scope(job.profiler(), "load kernel", id(), Activity::setup);
  try {
    return device_->load(*binary);
  } catch (const Error&) {
    cache_.erase(key);  // The driver may have changed without changing its version.
    return nullptr;
  }
}

Workspace DeviceSlot::borrow_workspace() {
  std::unique_lock lock(mutex_);
  if (idle_.empty()) {
    lock.unlock();
    return {device_->open_queue(), {}};
  }
  Workspace workspace = std::move(idle_.back());
  idle_.pop_back();
  return workspace;
}

void DeviceSlot::return_workspace(Workspace workspace) {
  std::size_t bytes = 0;
  for (const Workspace::Held& held : workspace.buffers) bytes += held.bytes;
  if (bytes > std::min(kMaxIdleWorkspaceBytes, memory_budget_)) workspace.buffers.clear();
  const std::scoped_lock lock(mutex_);
  if (!failure_ && idle_.size() < kMaxIdleWorkspaces) idle_.push_back(std::move(workspace));
}

}  // namespace inspan
