#include "remote/client.h"

#include <algorithm>
#include <thread>

#include "core/fail.h"
#include "core/text.h"
#include "io/json_tree.h"

namespace inspan {
namespace {

constexpr double kSecondsOfPatience = 60;
constexpr double kSecondsBetweenTries = 0.25;

/// A stream of events has a line every five seconds.
constexpr double kSecondsOfSilence = 20;

/// The job is done, and stays on the server.
struct Unfetched : Error {
  using Error::Error;
};

/// The server's own errors have a code.
bool is_from_proxy(const HttpClient::Response& response) {
  return response.status >= 502 && response.status <= 504 &&
         response.body.view.find(R"("code":")") == std::string_view::npos;
}

[[noreturn]] void throw_error(const HttpClient::Response& response) {
  if (response.type.starts_with("application/json")) {
    const Json json = parse_json_object(response.body.view, "the server's answer");
    if (json.contains("code") && json["code"].is_string() &&
        json.value("error", Json()).is_string()) {
      throw Error(error_code_named(json["code"].get<std::string>()), json["error"]);
    }
  }
  fail(ErrorCode::io_failure, "the server answered with the status {}; is it inspan?",
       response.status);
}

Form asking_for_form(Form form) {
  form.push_back({"format", "multipart"});
  return form;
}

/// Turns a job's lines of events into progress and records.
class Follower {
 public:
  Follower(const Operation& operation, const RecordHooks& hooks, Job& job)
      : operation_(operation), hooks_(hooks), job_(job) {}

  [[nodiscard]] bool has_ended() const { return has_ended_; }
  [[nodiscard]] bool has_result() const { return has_result_; }
  /// What is left of a line from a broken connection is sent again.
  std::size_t resume() {
    line_.clear();
    return records_;
  }

  void take(std::string_view data) {
    for (std::size_t end = data.find('\n'); end != std::string_view::npos; end = data.find('\n')) {
      line_ += data.substr(0, end);
      data.remove_prefix(end + 1);
      on_event(parse_json_object(std::exchange(line_, {}), "an event"));
    }
    line_ += data;
  }

 private:
  void on_event(const Json& event) {
    constexpr std::size_t kSteps = 1'000'000;
    const std::string kind = event.value("event", "");
    has_ended_ = has_ended_ || kind == "end";
    if (kind == "end") has_result_ = event.value("state", "") == "done";
    if (kind == "progress") {
      stage_ = event.value("stage", "");
      if (event.contains("place")) {
        stage_ = fmt::format("{}: number {} in your line, waiting for {}", kQueuedStage,
                             event.value("place", 0), event.value("waits_for", ""));
      }
      job_.begin_stage(stage_, kSteps);
      job_.advance(
          static_cast<std::size_t>(std::clamp(event.value("progress", 0.0), 0.0, 1.0) * kSteps));
      job_.report_progress();
    }
    if (!event.contains("record")) return;
    ++records_;
    const auto hook = hooks_.find(kind);
    if (hook == hooks_.end()) return;
    PlainRecords one;
    one.rows.push_back(read_record(operation_.output(kind), dump(event["record"])));
    job_.guard([&] { hook->second(one); });  // So its failure is not taken for the connection's.
    job_.checkpoint();
  }

  const Operation& operation_;
  const RecordHooks& hooks_;
  Job& job_;
  std::string line_;
  std::string stage_;
  std::size_t records_ = 0;
  bool has_ended_ = false;
  bool has_result_ = false;
};

}  // namespace

Client Client::with_deadline(double seconds) const {
  Client other = *this;
  other.deadline_seconds_ = seconds;
  return other;
}

void Client::require_time_left(const Job& job) const {
  constexpr double kSecondsToAnswer = 0.5;  // A server that lives says so itself.
  if (job.seconds() < deadline_seconds_ + kSecondsToAnswer) return;
  fail(ErrorCode::deadline_exceeded, "the server did not answer within the deadline of {} s",
       deadline_seconds_);
}

void Client::pause(double seconds, Job& job) const {
  for (const double end = steady_seconds() + seconds; steady_seconds() < end;) {
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
    job.checkpoint();
    require_time_left(job);
  }
}

/// Long work is silent too, so the server is asked whether it lives. One that is draining refuses
/// the connection, but will still answer the request.
void Client::require_life(Job& job) {
  bool is_silent = false;
  const auto wait = [&](double silence) {
    job.checkpoint();
    require_time_left(job);
    is_silent = silence > kSecondsOfPatience - kSecondsOfSilence;
    if (is_silent) fail(ErrorCode::io_failure, "the server has given no sign of life for a minute");
  };
  try {
    http_->send({.path = "/v2/health/live", .while_waiting = wait});
  } catch (const Error& error) {
    if (is_silent || error.code() != ErrorCode::io_failure) throw;
  }
}

HttpClient::Response Client::request(HttpClient::Request request, Job& job) {
  double asked = 0;
  request.while_waiting = [&](double silence) {
    job.checkpoint();
    if (silence > kSecondsBetweenTries || request.on_data) require_time_left(job);
    if (std::min(silence, steady_seconds() - asked) < kSecondsOfSilence) return;
    if (request.on_data) fail(ErrorCode::io_failure, "the server has stopped answering");
    require_life(job);
    asked = steady_seconds();
  };
  const double give_up = steady_seconds() + kSecondsOfPatience;
  while (true) {
    HttpClient::Response response = http_->send(request);
    job.require_whole_files();
    if (response.status / 100 == 2) return response;
    if ((response.status != 429 && !is_from_proxy(response)) ||
        steady_seconds() + response.retry_seconds > give_up)
      throw_error(response);
    pause(std::max(response.retry_seconds, kSecondsBetweenTries), job);
  }
}

HttpClient::Response Client::fetch_result(const std::string& id, Job& job) {
  const std::string path = fmt::format("/v1/jobs/{}/result", id);
  for (double give_up = INFINITY;; pause(kSecondsBetweenTries, job)) {
    try {
      return request({.path = path}, job);
    } catch (const Error& error) {
      job.checkpoint();
      if (error.code() != ErrorCode::io_failure) throw;
      give_up = std::min(give_up, steady_seconds() + kSecondsOfPatience);
      if (steady_seconds() > give_up)
        throw Unfetched(error.code(),
                        fmt::format("{}; the result stays there, as {}", error.what(), path));
    }
  }
}

Answer Client::call(const std::string& name, const Operation& operation, Form form, Job& job) {
  const auto response =
      request({"POST", "/v1/ops/" + name, encode_form(asking_for_form(std::move(form)))}, job);
  return read_answer(operation, parse_form(response.type, response.body));
}

std::string Client::submit(const std::string& name, Form form, std::string idempotency_key,
                           Job& job) {
  if (std::ranges::any_of(idempotency_key,
                          [](char letter) { return letter < ' ' || letter > '~'; })) {
    fail(ErrorCode::invalid_argument, "an idempotency key must be printable ASCII");
  }
  // Even so a key is sent, as libcurl repeats a request whose kept connection proves closed.
  if (idempotency_key.empty()) idempotency_key = random_hex(32);
  const auto response = request({"POST",
                                 "/v1/jobs/" + name,
                                 encode_form(asking_for_form(std::move(form))),
                                 {"Idempotency-Key: " + idempotency_key}},
                                job);
  return parse_json_object(response.body.view, "the server's answer").value("id", "");
}

Answer Client::wait(const std::string& id, const Operation& operation, const RecordHooks& hooks,
                    Job& job, bool is_attached) {
  Follower follower(operation, hooks, job);
  const auto forget_stage = [](Job* followed) { followed->begin_stage("", 0); };
  const std::unique_ptr<Job, decltype(forget_stage)> stage_is_followers(&job, forget_stage);
  double heard = steady_seconds();
  const auto on_data = [&](std::string_view data) {
    heard = steady_seconds();
    follower.take(data);
  };
  while (!follower.has_ended()) {
    try {
      request({.path = fmt::format("/v1/jobs/{}/events?after={}&attached={}", id, follower.resume(),
                                   is_attached),
               .on_data = on_data},
              job);
    } catch (const Error& error) {
      job.checkpoint();
      if (error.code() != ErrorCode::io_failure || steady_seconds() - heard > kSecondsOfPatience)
        throw;
    }
    if (!follower.has_ended()) pause(kSecondsBetweenTries, job);
  }
  // A failed job's own error may be io_failure, and must not be waited out.
  const auto response = follower.has_result()
                            ? fetch_result(id, job)
                            : request({.path = fmt::format("/v1/jobs/{}/result", id)}, job);
  if (!response.type.starts_with(kFormType)) {
    fail(ErrorCode::invalid_argument,
         "the job was not submitted with format=multipart; fetch /v1/jobs/{}/result", id);
  }
  Answer answer = read_answer(operation, parse_form(response.type, response.body));
  if (hooks.contains("frames")) answer.outputs["frames"] = Value();
  return answer;
}

Answer Client::call_as_job(const std::string& name, const Operation& operation, Form form,
                           const RecordHooks& hooks, Job& job) {
  const std::string id = submit(name, std::move(form), "", job);
  const auto remove = [&] {
    constexpr double kSecondsToTry = 1;
    const auto briefly = [end = steady_seconds() + kSecondsToTry](double /*silence*/) {
      if (steady_seconds() > end) fail(ErrorCode::cancelled, "cancelled");
    };
    try {
      http_->send({.method = "DELETE",
                   .path = fmt::format("/v1/jobs/{}?forget=true", id),
                   .while_waiting = briefly});
    } catch (const Error&) {
      return;  // It expires in any case.
    }
  };
  try {
    Answer answer = wait(id, operation, hooks, job, true);
    remove();
    return answer;
  } catch (const Unfetched&) {
    throw;
  } catch (...) {
    remove();
    throw;
  }
}

}  // namespace inspan
