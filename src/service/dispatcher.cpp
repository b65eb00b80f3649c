#include "service/dispatcher.h"

#include "core/fail.h"
#include "core/system/thread_pool.h"
#include "core/text.h"
#include "ops/kernel/kernel_device.h"
#include "service/clients.h"

namespace inspan {
namespace {

using Cause = WorkerLost::Cause;

constexpr std::size_t kFullQueuesInAll = 16;
/// A kill comes from outside, and says little about the request. A second crash does.
constexpr int kMaxKillsOfCall = 8;
constexpr int kMaxKillsOfJob = 100;
constexpr int kMaxFaults = 2;

}  // namespace

Dispatcher::Dispatcher(const Parts& parts) : parts_(parts) {
  const std::scoped_lock lock(mutex_);
  threads_.push_back(start_thread([this] { serve(); }));
}

void Dispatcher::require_room(const std::string& client) const {
  const std::scoped_lock lock(mutex_);
  if (queue_.size_of(client) >= parts_.settings.queue) {
    fail(ErrorCode::busy, "you have {} calls and jobs waiting, which is the limit",
         parts_.settings.queue);
  }
  if (queue_.size_of(client) > 0 && queue_.size() >= kFullQueuesInAll * parts_.settings.queue)
    fail(ErrorCode::busy, "the server's queue is full");
}

void Dispatcher::require_allowed(const WorkerRequest& work) const {
  if (parts_.settings.has_kernels || !work.brings_model()) return;
  fail(ErrorCode::forbidden,
       "this server takes only the model face; its operator can allow clients' own with --kernels");
}

void Dispatcher::submit(std::shared_ptr<Ticket> ticket) {
  std::unique_lock lock(mutex_);
  queue_.push(std::move(ticket));
  const bool may_start = queue_.has_next(steady_seconds());
  lock.unlock();
  if (may_start) has_work_.notify_one();
}

std::optional<Error> Dispatcher::reason_to_stop(const Ticket& ticket) const {
  const double now = steady_seconds();
  if (ticket.is_cancelled()) return Error(ErrorCode::cancelled, "cancelled");
  if (ticket.input != nullptr && ticket.input->is_revoked())
    return Error(ErrorCode::busy, "your calls passed your share of the server's memory");
  if (now >= ticket.deadline)
    return Error(ErrorCode::deadline_exceeded,
                 "its deadline, or the server's limit on time, has passed");
  if (now >= drained_by_) return Error(ErrorCode::cancelled, "the server is shutting down");
  return std::nullopt;
}

void Dispatcher::sweep() {
  std::unique_lock lock(mutex_);
  const auto over = queue_.remove_if([&](const Ticket& ticket) {
    return reason_to_stop(ticket) || (ticket.is_job && drained_by_ < INFINITY);
  });
  queue_.tell_places(steady_seconds());
  if (queue_.has_next(steady_seconds())) has_work_.notify_one();
  lock.unlock();
  for (const auto& ticket : over) {
    ticket->on_end({.error = reason_to_stop(*ticket).value_or(
                        Error(ErrorCode::cancelled, "the server is shutting down"))});
  }
}

void Dispatcher::drain(double seconds) {
  const std::scoped_lock lock(mutex_);
  queue_.hold_jobs();
  drained_by_ = std::min(drained_by_.load(), steady_seconds() + seconds);
}

void Dispatcher::close() {
  drain(0);
  {
    const std::scoped_lock lock(mutex_);
    is_closed_ = true;
  }
  has_work_.notify_all();
  for (std::thread& thread : std::exchange(threads_, {})) thread.join();
  sweep();
}

Dispatcher::Load Dispatcher::load() const {
  const std::scoped_lock lock(mutex_);
  return {queue_.size(), queue_.running(),
          mean_seconds_ / static_cast<double>(parts_.settings.workers)};
}

void Dispatcher::keep_spare_thread() {
  try {
    if (threads_.size() <= queue_.running()) threads_.push_back(start_thread([this] { serve(); }));
  } catch (const std::system_error&) {
    return;  // At the system's limit on threads, those that exist do the work.
  }
}

/// Calls that come thick and fast are better off with a core each than with helpers.
std::size_t Dispatcher::threads_for(const Ticket& ticket) const {
  const bool is_brief = !ticket.is_job && brief_callers_.contains(ticket.client);
  return ceil_div(parts_.settings.threads, is_brief ? queue_.brief(ticket.started) : 1);
}

void Dispatcher::serve() {
  std::unique_lock lock(mutex_);
  while (!is_closed_) {
    const std::shared_ptr<Ticket> ticket = queue_.pop(steady_seconds());
    if (ticket == nullptr) {
      has_work_.wait(lock);
      continue;
    }
    ticket->work.threads = threads_for(*ticket);
    std::optional<MemoryBudget::Hold> memory;
    memory.emplace(parts_.memory, ticket->client, MemoryBudget::Use::worker)
        .resize(ticket->needed_bytes);
    keep_spare_thread();
    if (queue_.has_next(ticket->started)) has_work_.notify_one();
    lock.unlock();

    std::optional<WorkerResponse> response = run(*ticket, *memory);
    const double seconds = steady_seconds() - ticket->started;
    if (response || ticket->is_job) ticket->work.form.clear();
    if (response) {
      parts_.metrics.count_call(
          ticket->work.kernel != nullptr ? "kernel" : ticket->work.operation_name,
          response->error ? name_of(response->error->code()) : "done", seconds);
      ticket->is_cancelled = nullptr;  // With the request that these two keep.
      std::exchange(ticket->on_end, nullptr)(std::move(*response));
    }
    memory.reset();

    lock.lock();
    queue_.finish(*ticket);
    mean_seconds_ += 0.1 * (seconds - mean_seconds_);
    if (seconds >= FairQueue::kBriefSeconds) {
      brief_callers_.erase(ticket->client);
    } else if (!ticket->is_job) {
      brief_callers_.insert(ticket->client);
    }
    if (!response) queue_.push(ticket);
  }
}

std::optional<WorkerResponse> Dispatcher::after_eviction(Ticket& ticket) const {
  const std::size_t most = MemoryBudget::largest_work(parts_.settings.budget_bytes);
  const std::size_t input = ticket.input != nullptr ? ticket.input->bytes() : 0;
  const std::size_t seen = ticket.most_bytes;
  if (seen + input > most) {
    return WorkerResponse{
        .error =
            Error(ErrorCode::too_large, fmt::format("the work, with its input and its result, "
                                                    "needed more than the server's limit of {} MiB",
                                                    most / kMebibyte))};
  }
  // It may not have reached its peak, but must not wait for more than can be had.
  const std::size_t room = std::min(most, parts_.memory.room_for_one());
  ticket.needed_bytes = std::clamp(room - std::min(room, input), seen, seen + seen / 4);
  return std::nullopt;
}

std::optional<WorkerResponse> Dispatcher::run(Ticket& ticket, MemoryBudget::Hold& memory) {
  const auto failure = [](ErrorCode code, const std::string& message) {
    return WorkerResponse{.error = Error(code, message)};
  };
  for (int kills = 0, faults = 0;;) {
    try {
      if (auto reason = reason_to_stop(ticket)) return WorkerResponse{.error = std::move(reason)};
      require_allowed(ticket.work);  // A job may be older than the server's settings.
      if (ticket.on_start) ticket.on_start(ticket);
      WorkerResponse response =
          ticket.work.needs_sandbox() ? run_sandboxed(ticket, memory) : attempt(ticket, memory);
      if (response.error && response.error->code() == ErrorCode::cancelled) {
        response.error = reason_to_stop(ticket).value_or(
            Error(ErrorCode::internal, "the worker was interrupted"));
      }
      return response;
    } catch (const WorkerLost& lost) {
      if (lost.cause == Cause::stopped) continue;
      if (lost.cause == Cause::evicted) return after_eviction(ticket);
      const bool is_kernel = ticket.work.needs_sandbox();
      const std::string own =
          ticket.work.kernel != nullptr ? "the kernel " + ticket.work.operation_name : "the model";
      const std::string what = fmt::format("{} {}", is_kernel ? own : "the worker", lost.what());
      if (lost.cause == Cause::memory) return failure(ErrorCode::too_large, what);
      if (lost.cause == Cause::time) return failure(ErrorCode::deadline_exceeded, what);
      if (is_kernel && lost.cause != Cause::killed) return failure(ErrorCode::bad_input, what);
      if (lost.cause == Cause::killed
              ? ++kills == (ticket.is_job ? kMaxKillsOfJob : kMaxKillsOfCall)
              : ++faults == kMaxFaults) {
        return failure(ErrorCode::internal, what + ", and not for the first time");
      }
      if (is_kernel) continue;
      ticket.work.devices = "cpu";
      ticket.work.warning = what + "; the work was done again on the CPU";
    } catch (...) {
      return WorkerResponse{.error = reason_to_stop(ticket).value_or(current_error())};
    }
  }
}

// The sandbox cannot be trusted with the file of tokens, so its token is taken here.
WorkerResponse Dispatcher::run_sandboxed(Ticket& ticket, MemoryBudget::Hold& memory) {
  WorkerRequest& work = ticket.work;
  RunOptions options = CallOptions(work.operation(), work.form).run;
  if (options.policy.empty()) options.policy = parts_.settings.policy;
  options.on_progress = [&](const Progress& /*progress*/) {
    if (reason_to_stop(ticket)) fail(ErrorCode::cancelled, "cancelled");
  };
  if (work.kernel == nullptr && lower_case(options.devices).find("cuda") == std::string::npos) {
    work.devices = "cpu";  // A model takes a card only where it names one.
    return attempt(ticket, memory);
  }
  Job job(std::move(options));
  std::size_t bytes = 0;
  for (const FormPart& part : work.form) bytes += part.content.view.size();
  const KernelDevice device = take_kernel_device(
      work.kernel != nullptr
          ? work.kernel->definition()
          : KernelDefinition{.signature = {}, .source = {}, .language = "cuda", .name = "network"},
      bytes, parts_.workers.devices(), sharing_, job);
  work.devices = device.id;
  return attempt(ticket, memory);
}

WorkerResponse Dispatcher::attempt(Ticket& ticket, MemoryBudget::Hold& memory) {
  std::unique_ptr<Worker> worker = parts_.workers.take(
      ticket.work.needs_sandbox() ? std::optional(ticket.client) : std::nullopt);
  try {
    WorkerResponse response = [&] {
      Supervisor::Run run(parts_.supervisor, ticket, *worker, memory);
      DiskBudget::Claim scratch(parts_.disk, ticket.client, ticket.is_job);
      return worker->run(
          ticket.work,
          {.should_stop = [&] { return reason_to_stop(ticket) && (run.let_end(), true); },
           .on_progress = ticket.on_progress,
           .on_record = ticket.on_record,
           .on_files = [&](std::size_t bytes) { scratch.resize(bytes); },
           .on_result = [&](std::size_t bytes) { run.add_memory(bytes); },
           .lacks_memory = [&] { return parts_.memory.is_over(); }});
    }();
    parts_.workers.release(std::move(worker));
    return response;
  } catch (const WorkerLost& lost) {
    parts_.metrics.count_lost_worker(lost.cause_name());
    parts_.log.write("warning", "worker_lost",
                     {{"id", ticket.id},
                      {"client", client_name(ticket.client)},
                      {"process", worker->process_id()},
                      {"cause", lost.what()}});
    throw;
  }
}

}  // namespace inspan
