#include "service/jobs.h"

#include <algorithm>

#include "core/fail.h"
#include "core/hash.h"
#include "service/clients.h"

namespace inspan {
namespace {

using File = JobStore::File;

/// The same for two requests that differ only in their boundary and the order of their names.
std::string fingerprint_of(const WorkerRequest& work) {
  Form form = work.form;
  std::ranges::stable_sort(form, {}, &FormPart::name);
  Pieces pieces = {work.operation_name};
  for (const FormPart& part : form) {
    pieces.insert(pieces.end(),
                  {fmt::format("\n{} {} {}\n", part.name.size(), part.name, size_of(part.pieces())),
                   part.npy_header, part.content});
  }
  std::vector<std::string_view> views(pieces.size());
  std::ranges::transform(pieces, views.begin(), &Bytes::view);
  return sha256(views);
}

/// The names of its files, or else its text.
std::string input_of(const WorkerRequest& work) {
  constexpr std::size_t kLongestInput = 200;
  constexpr std::size_t kMostNames = 3;
  const Operation& operation = work.operation();
  std::vector<std::string> names;
  std::size_t more = 0;
  Form form = work.form;
  std::ranges::stable_sort(form, {}, [&](const FormPart& part) {
    return std::ranges::find(operation.inputs, part.name, &Input::name);
  });
  for (const FormPart& part : form) {
    const DataKind* kind = operation.kind_of(part.name);
    const bool is_named_array = operation.named_arrays() != nullptr && part.file_name;
    if (kind == nullptr && !is_named_array) continue;
    std::string name = std::filesystem::path(part.file_name.value_or("")).filename();
    if (kind == &kText && name.empty()) name = part.content.view.substr(0, kLongestInput);
    if (name.empty()) continue;
    if (names.size() == kMostNames) {
      ++more;
    } else {
      names.push_back(name.substr(0, kLongestInput));
    }
  }
  return join(names, ", ") + (more > 0 ? fmt::format(" and {} more", more) : "");
}

void mark_cancelled(LiveJob& live) {
  live.is_cancelled = true;
  live.change([&](JobRecord& job) {
    if (job.state != "cancelled") job.end("cancelled", live.event_bytes());
  });
}

}  // namespace

void Jobs::resume() {
  store_.tidy();
  store_.count();
  const std::scoped_lock lock(mutex_);
  for (JobRecord& job : store_.select("finished = 0 ORDER BY created")) {
    log_.write("info", "job_resumed", {{"id", job.id}, {"client", client_name(job.client)}});
    const bool was_running = std::exchange(job.state, "queued") == "running";
    job.started = 0;
    const auto live = make_live(job);
    live->is_stored_as_running = was_running;
    // It was cancelled when the disk had no room to say so.
    if (!std::filesystem::exists(store_.path_of(job.id, File::input))) mark_cancelled(*live);
    queue(job, live);
  }
}

std::optional<JobRecord> Jobs::earlier(const JobRecord& job) {
  if (job.idempotency_key.empty()) return std::nullopt;
  const auto found =
      store_.select("client = ? AND idempotency_key = ?", {job.client, job.idempotency_key});
  if (found.empty()) return std::nullopt;
  if (found[0].fingerprint != job.fingerprint) {
    fail(ErrorCode::conflict, "the idempotency key {} was used for another request",
         quote(job.idempotency_key));
  }
  const auto live = live_.find(found[0].id);
  return live != live_.end() ? live->second->record() : found[0];
}

JobRecord Jobs::submit(const std::string& client, WorkerRequest work,
                       const std::string& idempotency_key) {
  const CallOptions options(work.operation(), work.form);
  JobRecord job{
      .id = random_hex(24),
      .client = client,
      .operation = work.operation_name,
      .priority = options.run.priority != 0 ? options.run.priority : Ticket::kUsualPriority,
      .created = unix_seconds(),
      .idempotency_key = idempotency_key};
  job.deadline = options.deadline_seconds ? job.created + *options.deadline_seconds : 0;
  if (!idempotency_key.empty()) job.fingerprint = fingerprint_of(work);
  if (work.kernel != nullptr) job.kernel = kernel_json(work.kernel->definition());
  std::unique_lock lock(mutex_);
  if (auto same = earlier(job)) return std::move(*same);
  lock.unlock();

  dispatcher_.require_room(client);
  arrays_.resolve(client,
                  work.form);  // The job keeps its own copy, as handles end with the server.
  dispatcher_.require_allowed(work);
  const Content input = encode_form(work.form);
  job.media_type = input.type;
  job.input = input_of(work);
  const std::size_t bytes = size_of(input.pieces) + job.kernel.size() + JobStore::kRowBytes;
  job.bytes = static_cast<std::int64_t>(bytes);
  DiskBudget::Claim writing(disk_, client);
  writing.resize(bytes);
  store_.write(job.id, File::input, input.pieces);

  lock.lock();
  try {
    if (auto same = earlier(job)) {
      store_.discard(job.id, File::input);
      return std::move(*same);
    }
    dispatcher_.require_room(client);
    store_.add(job);
    writing.release();
  } catch (const Error&) {
    store_.discard(job.id, File::input);
    throw;
  }
  metrics_.count_job(job.state);
  queue(job, make_live(job));
  return job;
}

void Jobs::load_order(const JobRecord& job, WorkerRequest& work) const {
  if (!job.kernel.empty())
    work.kernel = std::make_shared<const UserKernel>(kernel_from_json(job.kernel));
  work.form = parse_form(job.media_type, store_.read(job.id, File::input));
  const CallOptions options(work.operation(), work.form);
  work.format = options.format.value_or(WorkerRequest::Format::json);
  if (options.keeps) work.keep_as = job.id;
}

std::shared_ptr<LiveJob> Jobs::make_live(const JobRecord& job) {
  return live_[job.id] =
             std::make_shared<LiveJob>(job, store_.path_of(job.id, File::events), disk_);
}

void Jobs::queue(const JobRecord& job, const std::shared_ptr<LiveJob>& live) {
  auto ticket = std::make_shared<Ticket>(Ticket{
      .client = job.client,
      .id = job.id,
      .work = {.operation_name = job.operation, .reports = true},
      .is_job = true,
      .priority = static_cast<int>(job.priority),
      .deadline = job.deadline > 0 ? steady_seconds() + job.deadline - unix_seconds() : INFINITY});
  ticket->is_cancelled = [live] { return live->is_cancelled.load(); };
  ticket->on_waiting = [live](std::size_t place, std::string_view waits_for) {
    live->change([&](JobRecord& waiting) {
      if (waiting.finished > 0) return;
      waiting.state = "queued";
      waiting.stage.clear();
      waiting.progress = 0;
      waiting.place = place;
      waiting.waits_for = waits_for;
    });
  };
  ticket->on_start = [this, live](Ticket& started) {
    started.deadline = std::min(started.deadline, steady_seconds() + settings_.job_seconds);
    live->begin_attempt();
    load_order(live->record(), started.work);
  };
  ticket->on_progress = [live](std::string_view stage, double fraction) {
    live->change([&](JobRecord& running) {
      if (running.finished > 0) return;
      running.stage = stage;
      running.progress = fraction;
    });
  };
  ticket->on_record = [live](std::string_view output, std::string_view json) {
    live->add_record(output, json);
  };
  ticket->on_end = [this, live](WorkerResponse response) { end(*live, std::move(response)); };
  dispatcher_.submit(std::move(ticket));
}

void Jobs::end(LiveJob& live, WorkerResponse response) {
  const JobRecord before = live.record();
  const bool is_shutdown =
      response.error && response.error->code() == ErrorCode::cancelled && !live.is_cancelled;
  if (is_shutdown) return;  // It stays on the disk as it was queued.
  try {
    if (!response.error && !live.is_cancelled) {
      // The result takes the place of the input.
      const std::size_t bytes = size_of(response.content.pieces) + JobStore::kRowBytes;
      live.claim_disk(bytes - std::min(bytes, static_cast<std::size_t>(before.bytes)));
      store_.write(before.id, File::result, response.content.pieces);
      arrays_.add(before.client, response.kept);
    }
  } catch (...) {
    response.error = current_error();
  }

  const std::scoped_lock lock(mutex_);
  JobRecord job = live.record();
  if (job.finished == 0) {
    // Records that have filled the client's room would keep its next job out.
    const bool drops_events = response.error && (response.error->code() == ErrorCode::too_large ||
                                                 response.error->code() == ErrorCode::io_failure);
    if (drops_events) store_.discard(job.id, File::events);
    job.end(response.error ? "failed" : "done",
            (drops_events ? 0 : live.event_bytes()) +
                (response.error ? 0 : size_of(response.content.pieces)));
    job.error_code = response.error ? name_of(response.error->code()) : "";
    job.error = response.error ? response.error->what() : "";
    job.media_type = response.content.type;
    live.change([&](JobRecord& held) { held = job; });
  }
  if (job.state != "done") store_.discard(job.id, File::result);
  metrics_.count_job(job.state);
  if (!settings_.is_quiet || job.state == "failed") {
    log_.write("info", "job_ended",
               {{"id", job.id},
                {"client", client_name(job.client)},
                {"operation", job.operation},
                {"state", job.state},
                {"code", job.error_code}});
  }
  live.is_over = true;
  settle(live);
}

// Until the end is saved the input stays, so that a crash runs the job again.
void Jobs::settle(LiveJob& live) {
  const JobRecord job = live.record();
  try {
    if (live.is_forgotten) {
      store_.remove(job.id);
    } else if (!store_.update(job) && !live.is_cancelled) {  // The operator was quicker.
      mark_cancelled(live);
      for (const File file : {File::events, File::result}) store_.discard(job.id, file);
    }
  } catch (const Error&) {
    return;  // The sweep tries again.
  }
  live.release_disk();
  store_.discard(job.id, File::input);
  live_.erase(job.id);
}

std::shared_ptr<LiveJob> Jobs::find(const std::string& client, const std::string& id) {
  const std::scoped_lock lock(mutex_);
  if (const auto live = live_.find(id); live != live_.end()) {
    if (live->second->record().client == client && !live->second->is_forgotten) return live->second;
  } else if (const auto found = store_.select("id = ? AND client = ?", {id, client});
             !found.empty()) {
    return std::make_shared<LiveJob>(found[0], store_.path_of(id, File::events), disk_);
  }
  fail(ErrorCode::not_found, "there is no job {}; it may have expired", quote(id));
}

std::vector<JobRecord> Jobs::list(const std::string& client, std::size_t most,
                                  std::size_t skipped) {
  const std::scoped_lock lock(mutex_);
  std::vector<JobRecord> jobs =
      store_.select("client = ? ORDER BY created DESC LIMIT ? OFFSET ?",
                    {client, static_cast<std::int64_t>(most), static_cast<std::int64_t>(skipped)});
  for (JobRecord& job : jobs) {
    if (const auto live = live_.find(job.id); live != live_.end()) job = live->second->record();
  }
  return jobs;
}

Content Jobs::result_of(const JobRecord& job) const {
  if (job.state == "failed") throw Error(error_code_named(job.error_code), job.error);
  if (job.state != "done") fail(ErrorCode::conflict, "the job has no result: it is {}", job.state);
  return {job.media_type, {store_.read(job.id, File::result)}};
}

JobRecord Jobs::cancel(const std::string& client, const std::string& id, bool forgets) {
  const std::shared_ptr<LiveJob> live = find(client, id);
  std::unique_lock lock(mutex_);
  if (live->record().finished == 0) {
    mark_cancelled(*live);
    store_.discard(id, File::input);  // So that nothing can bring it back.
    try {
      if (!forgets) store_.update(live->record());
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): it is saved again at its end.
    }
  }
  JobRecord job = live->record();
  if (forgets) {
    live->is_forgotten = true;
    store_.remove(id);
  }
  lock.unlock();
  dispatcher_.sweep();
  return job;
}

void Jobs::follow_operator() {
  store_.count();
  const std::scoped_lock lock(mutex_);
  for (const auto& [id, live] : live_) {
    const std::vector<JobRecord> stored = store_.select("id = ?", {id});
    if (stored.empty()) live->is_forgotten = true;
    if (stored.empty() || stored[0].finished > 0) mark_cancelled(*live);
  }
}

void Jobs::note_running(LiveJob& live) {
  const JobRecord job = live.record();
  if (job.finished > 0 || live.is_stored_as_running == (job.state == "running")) return;
  try {
    store_.update(job);
    live.is_stored_as_running = job.state == "running";
  } catch (const Error&) {
    return;  // Only the operator's list is behind.
  }
}

void Jobs::sweep() {
  std::unique_lock lock(mutex_);
  std::vector<JobRecord> abandoned;
  for (const auto& [id, live] : std::map(live_)) {
    if (live->is_over) {
      settle(*live);
    } else if (live->is_abandoned() && !live->is_forgotten) {
      abandoned.push_back(live->record());
    } else {
      note_running(*live);
    }
  }
  lock.unlock();
  for (const JobRecord& job : abandoned) cancel(job.client, job.id, true);
  for (const JobRecord& job : store_.select("finished > 0 AND finished < ? LIMIT 1000",
                                            {unix_seconds() - settings_.expiry_seconds})) {
    store_.remove(job.id);
  }
}

}  // namespace inspan
