#include "service/dispatcher.h"

#include "core/fail.h"
#include "core/system/thread_pool.h"
#include "core/text.h"
#include "ops/kernel/kernel_device.h"

namespace inspan {
namespace {

using Cause = WorkerLost::Cause;

constexpr std::size_t kFullQueuesInAll = 16;
/// A kill comes from outside, and says little about the request. A second crash does.
constexpr int kMaxKills = 8;
constexpr int kMaxFaults = 2;

}  // namespace

Dispatcher::Dispatcher(const ServiceSettings& settings, WorkerPool& workers, Metrics& metrics,
                       Log& log)
    : settings_(settings), workers_(workers), metrics_(metrics), log_(log) {
  for (std::size_t count = 0; count < settings.workers; ++count)
    threads_.push_back(start_thread([this] { serve(); }));
}

void Dispatcher::require_room(const std::string& client) const {
  const std::scoped_lock lock(mutex_);
  if (queue_.size_of(client) >= settings_.queue) {
    fail(ErrorCode::busy, "you have {} calls and jobs waiting, which is the limit",
         settings_.queue);
  }
  if (queue_.size() >= kFullQueuesInAll * settings_.queue)
    fail(ErrorCode::busy, "the server's queue is full");
}

void Dispatcher::require_allowed(const WorkerRequest& work) const {
  if (settings_.has_kernels || !work.brings_model()) return;
  fail(ErrorCode::forbidden,
       "this server takes only the model face; its operator can allow clients' own with --kernels");
}

void Dispatcher::submit(std::shared_ptr<Ticket> ticket) {
  {
    const std::scoped_lock lock(mutex_);
    queue_.push(std::move(ticket));
  }
  has_work_.notify_one();
}

std::optional<Error> Dispatcher::reason_to_stop(const Ticket& ticket) const {
  const double now = steady_seconds();
  if (ticket.is_cancelled()) return Error(ErrorCode::cancelled, "cancelled");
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
  lock.unlock();
  for (const auto& ticket : over) {
    ticket->on_end({.error = reason_to_stop(*ticket).value_or(
                        Error(ErrorCode::cancelled, "the server is shutting down"))});
  }
}

void Dispatcher::drain(double seconds) {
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
  return {queue_.size(), running_, mean_seconds_ / static_cast<double>(settings_.workers)};
}

void Dispatcher::serve() {
  // One worker is kept from jobs, so that a short call never waits for a long job.
  const std::size_t max_jobs = std::max<std::size_t>(settings_.workers - 1, 1);
  std::unique_lock lock(mutex_);
  while (!is_closed_) {
    const double start = steady_seconds();
    std::shared_ptr<Ticket> ticket =
        queue_.pop(running_jobs_ < max_jobs && drained_by_ == INFINITY, start);
    if (ticket == nullptr) {
      has_work_.wait(lock);
      continue;
    }
    const std::size_t jobs = ticket->is_job ? 1 : 0;
    // Calls that come thick and fast are better off with a core each than with helpers.
    const std::size_t calls = running_ - running_jobs_ + 1;
    ticket->work.threads = ticket->is_job ? settings_.threads : ceil_div(settings_.threads, calls);
    ++running_;
    running_jobs_ += jobs;
    lock.unlock();

    double charged = start;
    const std::string client = ticket->client;
    const auto charge = [&] {
      const double now = steady_seconds();
      const std::scoped_lock charging(mutex_);
      queue_.charge(client, now - std::exchange(charged, now), now);
    };
    WorkerResponse response = run(*ticket, charge);
    charge();
    metrics_.count_call(ticket->work.kernel != nullptr ? "kernel" : ticket->work.operation_name,
                        response.error ? name_of(response.error->code()) : "done", charged - start);
    ticket->work.form.clear();
    std::exchange(ticket, nullptr)->on_end(std::move(response));

    lock.lock();
    queue_.finish(client);
    --running_;
    running_jobs_ -= jobs;
    mean_seconds_ += 0.1 * (charged - start - mean_seconds_);
    if (jobs > 0) has_work_.notify_one();
  }
}

WorkerResponse Dispatcher::run(Ticket& ticket, const std::function<void()>& charge) {
  const Worker::Watch watch{[&] { return charge(), reason_to_stop(ticket).has_value(); },
                            ticket.on_progress, ticket.on_record};
  for (int kills = 0, faults = 0;;) {
    try {
      if (auto reason = reason_to_stop(ticket)) return {.error = std::move(reason)};
      require_allowed(ticket.work);  // A job may be older than the server's settings.
      if (ticket.on_start) ticket.on_start(ticket);
      WorkerResponse response =
          ticket.work.needs_sandbox() ? run_sandboxed(ticket, watch) : attempt(ticket, watch);
      if (response.error && response.error->code() == ErrorCode::cancelled) {
        response.error = reason_to_stop(ticket).value_or(
            Error(ErrorCode::internal, "the worker was interrupted"));
      }
      return response;
    } catch (const WorkerLost& lost) {
      if (lost.cause == Cause::stopped) continue;
      const bool is_kernel = ticket.work.needs_sandbox();
      const std::string own =
          ticket.work.kernel != nullptr ? "the kernel " + ticket.work.operation_name : "the model";
      const std::string what = fmt::format("{} {}", is_kernel ? own : "the worker", lost.what());
      if (lost.cause == Cause::memory) return {.error = Error(ErrorCode::too_large, what)};
      if (lost.cause == Cause::time) return {.error = Error(ErrorCode::deadline_exceeded, what)};
      if (is_kernel && lost.cause != Cause::killed)
        return {.error = Error(ErrorCode::bad_input, what)};
      if (lost.cause == Cause::killed ? ++kills == kMaxKills : ++faults == kMaxFaults) {
        return {.error = Error(ErrorCode::internal, what + ", and not for the first time")};
      }
      if (is_kernel) continue;
      ticket.work.devices = "cpu";
      ticket.work.warning = what + "; the work was done again on the CPU";
    } catch (...) {
      return {.error = reason_to_stop(ticket).value_or(current_error())};
    }
  }
}

// The sandbox cannot be trusted with the file of tokens, so its token is taken here.
WorkerResponse Dispatcher::run_sandboxed(Ticket& ticket, const Worker::Watch& watch) {
  WorkerRequest& work = ticket.work;
  RunOptions options = CallOptions(work.operation(), work.form).run;
  if (options.policy.empty()) options.policy = settings_.policy;
  options.on_progress = [&](const Progress& /*progress*/) {
    if (watch.should_stop()) fail(ErrorCode::cancelled, "cancelled");
  };
  if (work.kernel == nullptr && lower_case(options.devices).find("cuda") == std::string::npos) {
    work.devices = "cpu";  // A model takes a card only where it names one.
    return attempt(ticket, watch);
  }
  Job job(std::move(options));
  std::size_t bytes = 0;
  for (const FormPart& part : work.form) bytes += part.content.view.size();
  const KernelDevice device = take_kernel_device(
      work.kernel != nullptr
          ? work.kernel->definition()
          : KernelDefinition{.signature = {}, .source = {}, .language = "cuda", .name = "network"},
      bytes, workers_.devices(), sharing_, job);
  work.devices = device.id;
  return attempt(ticket, watch);
}

WorkerResponse Dispatcher::attempt(Ticket& ticket, const Worker::Watch& watch) {
  std::unique_ptr<Worker> worker =
      workers_.take(ticket.work.needs_sandbox() ? std::optional(ticket.client) : std::nullopt);
  try {
    WorkerResponse response = worker->run(ticket.work, watch);
    workers_.release(std::move(worker));
    return response;
  } catch (const WorkerLost& lost) {
    metrics_.count_lost_worker(lost.cause_name());
    log_.write("warning", "worker_lost",
               {{"id", ticket.id},
                {"client", ticket.client},
                {"process", worker->process_id()},
                {"cause", lost.what()}});
    throw;
  }
}

}  // namespace inspan
