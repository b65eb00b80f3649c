#pragma once

#include <functional>
#include <string>

#include "remote/answer.h"
#include "remote/http_client.h"

namespace inspan {

/// Calls a server. Its errors are thrown with their own codes and words. The job gives progress
/// and cancellation. Any thread may call it.
class Client {
 public:
  Client(std::string_view url, std::string key, std::string ca_file)
      : http_(url, std::move(key), std::move(ca_file)) {}

  /// Waits and tries again for up to a minute while the server is busy.
  HttpClient::Response request(HttpClient::Request request, Job& job);

  /// `name` is the operation's, or a kernel's NAME@VERSION.
  Answer call(const std::string& name, const Operation& operation, Form form, Job& job);
  /// Gives the job's id. An empty key stands for a new one.
  std::string submit(const std::string& name, Form form, std::string idempotency_key, Job& job);
  /// Follows a job to its end, through a restart of the server too. Frames that go to a hook
  /// are left out of the answer.
  Answer wait(const std::string& id, const Operation& operation, const RecordHooks& hooks,
              Job& job);
  /// Submits and waits. Whatever happens, it then removes the job.
  Answer call_as_job(const std::string& name, const Operation& operation, Form form,
                     const RecordHooks& hooks, Job& job);

 private:
  HttpClient http_;
};

}  // namespace inspan
