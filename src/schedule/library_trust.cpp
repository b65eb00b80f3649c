#include "schedule/library_trust.h"

#include "core/fail.h"
#include "schedule/device_slot.h"
#include "schedule/known_answer_trial.h"

namespace inspan {

bool LibraryTrust::passes(const Task& task, const Program& program, Job& job) {
  KnownAnswerTrial trial(slot_, job);
  trial_ = &trial.job();
  const std::unique_ptr<LibraryTrust, void (*)(LibraryTrust*)> ending(
      this, [](LibraryTrust* own) { own->trial_ = nullptr; });
  return task.passes_known_answers(slot_, program, trial.job());
}

std::shared_ptr<const Routine> LibraryTrust::trusted_routine(const RoutineCall& call,
                                                             const Task& task,
                                                             const Program& program, Job& job) {
  const std::string_view source = task.kernel().text;
  const std::scoped_lock lock(mutex_);
  const auto verdict = verdicts_.find(source);
  if (verdict != verdicts_.end() && !verdict->second) return nullptr;
  try {
    std::shared_ptr<const Routine> routine = slot_.device().prepare(call);
    if (routine == nullptr || verdict != verdicts_.end()) return routine;
    if (!passes(task, program, job))
      fail(ErrorCode::device_failure, "{} gave a wrong answer to a known problem", routine->name());
    verdicts_.emplace(source, true);
    return routine;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::device_failure || slot_.failure() ||
        dynamic_cast<const DeviceLost*>(&error) != nullptr)
      throw;
    verdicts_.insert_or_assign(std::string(source), false);
    job.warn(fmt::format("{} does {} without its maker's library: {}", slot_.id(),
                         task.kernel().name, error.what()));
    return nullptr;
  }
}

}  // namespace inspan
