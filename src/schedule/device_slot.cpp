#include "schedule/device_slot.h"

#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "core/text.h"
#include "schedule/known_answer_trial.h"

namespace inspan {
namespace {

/// Then what is only kept for reuse goes back, as other programs share the device.
constexpr double kIdleSeconds = 2;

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

DeviceSlot::DeviceSlot(std::unique_ptr<Device> device, const DiskCache& cache, Gate& gate,
                       CostModel& costs)
    : device_(std::move(device)),
      cache_(cache),
      gate_(gate),
      memory_budget_(budget_for(*device_)),
      costs_(costs),
      commands_(*device_, [this](Lane lane, double seconds) {
        costs_.note_link(lane, device_->toolchain(), seconds);
      }) {}

DeviceSlot::~DeviceSlot() {
  housekeeper_.stop();
  Job job;
  job.guard([&] { timeline().wait(timeline().flush(), job); });
}

void DeviceSlot::abandon(Lease lease) noexcept {
  try {
    lease.until = timeline().flush();
    lease.work = -HUGE_VAL;
    timeline().poll();
    attend(leases_.give_back(std::move(lease)));
  } catch (...) {  // NOLINT(bugprone-empty-catch): the device is lost, and the token goes at once.
  }
}

bool DeviceSlot::do_chores() {
  try {
    timeline().flush();
  } catch (const DeviceLost&) {  // NOLINT(bugprone-empty-catch): its tokens must still go back.
  }
  const bool has_commands = !timeline().poll();
  const bool has_leases = leases_.release_ended();
  if (timeline().idle_seconds() > kIdleSeconds) {
    memory_.trim();
    commands_.pinned().trim();
  }
  return has_commands || has_leases;
}

void DeviceSlot::answer_for(const Error& error, const Task& task, Job& job) {
  job.checkpoint();  // What ended the job is no fault of the device's.
  const bool is_passing = error.code() == ErrorCode::out_of_memory ||
                          dynamic_cast<const DeviceBusy*>(&error) != nullptr;
  // The CPU could not do without a lost array either.
  if (!is_passing && (error.code() != ErrorCode::device_failure ||
                      dynamic_cast<const ArrayLost*>(&error) != nullptr))
    throw;
  std::string verdict = fmt::format("could not be used for the kernel {}", task.kernel().name);
  if (dynamic_cast<const DeviceLost*>(&error) != nullptr) {
    timeline().lose(error.what());
    verdict = "failed and is set aside";
  } else if (!is_passing) {
    faults_.keep(task.kernel().text, std::make_shared<const std::string>(error.what()));
    if (trusted_program(task.kernel()) != nullptr) has_refused_trusted_ = true;
    verdict = fmt::format("will not run the kernel {}", task.kernel().name);
  }
  job.warn(fmt::format("{} {}: {}; its work was done on the CPU", id(), verdict, error.what()));
}

/// Two cards of one model share a toolchain, but each must earn its own trust.
std::string DeviceSlot::cache_key(const KernelSource& source) const {
  const std::string& card = card_of(device_->info());
  return fmt::format("kernel for {}; {}{}\n{}", card.empty() ? id() : card, device_->toolchain(),
                     overrides_.group_sizes(),
                     with_prelude({source.name, overrides_.text_of(source)}));
}

bool DeviceSlot::has_cached(const KernelSource& source) const {
  return cache_.load(cache_key(source)).has_value();
}

std::shared_ptr<const Program> DeviceSlot::prepare(const Task& task, Job& job, Startup& startup) {
  const KernelSource source = task.kernel();
  if (const auto loss = failure()) throw DeviceLost(*loss);
  if (const auto fault = fault_of(source)) fail(ErrorCode::device_failure, "{}", *fault);
  if (auto trusted = trusted_program(source)) return trusted;
  const std::scoped_lock preparing(preparing_);
  if (auto prepared_meanwhile = trusted_program(source)) return prepared_meanwhile;

  const std::string key = cache_key(source);
  std::shared_ptr<const Program> program = load_cached(key, job);
  startup = program == nullptr ? Startup::compiling : Startup::loading;
  if (startup == Startup::compiling) {
    {
      const ProfileScope scope(job.profiler(), "compile", id(), Activity::setup);
      program = device_->compile({source.name, overrides_.text_of(source)});
    }
    job.checkpoint();
    KnownAnswerTrial trial(*this, job);
    bool passes = false;
    try {
      passes = task.passes_known_answers(*this, *program, trial.job());
    } catch (const Error&) {
      if (!failure()) timeline().hold(program, timeline().flush());
      throw;
    }
    if (!passes) {
      fail(ErrorCode::device_failure, "the kernel {} gave a wrong answer to a known problem",
           source.name);
    }
    cache_.store(key, program->binary());
  }
  // Queued launches may still need the program that this one displaces.
  if (auto displaced = programs_.keep(source.text, program))
    timeline().hold(std::move(displaced), timeline().flush());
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

}  // namespace inspan
