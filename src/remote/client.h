#pragma once

#include <cmath>
#include <functional>
#include <memory>
#include <string>

#include "remote/answer.h"
#include "remote/http_client.h"

namespace inspan {

/// How the stage of a job that waits begins. The rest says where it waits.
constexpr std::string_view kQueuedStage = "queued on the server";

/// Calls a server. Its errors are thrown with their own codes and words. The job gives progress
/// and cancellation. Any thread may call it.
class Client {
 public:
  Client(std::string_view url, std::string key, std::string ca_file, std::string pin)
      : http_(std::make_shared<HttpClient>(url, std::move(key), std::move(ca_file),
                                           std::move(pin))) {}

  /// The same server, for calls that stop waiting this long after their job began.
  [[nodiscard]] Client with_deadline(double seconds) const;

  /// Tries again for up to a minute while the server is busy, or a proxy cannot reach it.
  HttpClient::Response request(HttpClient::Request request, Job& job);

  /// `name` is the operation's, or a kernel's NAME@VERSION.
  Answer call(const std::string& name, const Operation& operation, Form form, Job& job);
  /// Gives the job's id. An empty key stands for a new one.
  std::string submit(const std::string& name, Form form, std::string idempotency_key, Job& job);
  /// Follows a job to its end, through a restart of the server too. Frames that go to a hook
  /// are left out of the answer. The server removes an attached job if this process goes away.
  Answer wait(const std::string& id, const Operation& operation, const RecordHooks& hooks, Job& job,
              bool is_attached = false);
  /// Submits and waits. It then removes the job, unless that has a result which could not be
  /// fetched.
  Answer call_as_job(const std::string& name, const Operation& operation, Form form,
                     const RecordHooks& hooks, Job& job);

 private:
  void require_time_left(const Job& job) const;
  void pause(double seconds, Job& job) const;
  void require_life(Job& job);
  HttpClient::Response fetch_result(const std::string& id, Job& job);

  std::shared_ptr<HttpClient> http_;
  double deadline_seconds_ = INFINITY;
};

}  // namespace inspan
