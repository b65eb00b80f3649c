#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "service/workers/worker.h"

namespace inspan {

/// Starts a worker in the sandbox, or throws.
std::string describe_sandbox();

/// Workers between requests. They are started on need. Any thread may call it.
class WorkerPool {
 public:
  /// Throws if kernels are enabled and no sandbox can be started.
  WorkerPool(const ServiceSettings& settings, SharedBlocks& blocks);

  /// With a client, one of that client's sandboxes; the calling thread must last as long as the
  /// pool is used.
  std::unique_ptr<Worker> take(const std::optional<std::string>& client = std::nullopt);
  void release(std::unique_ptr<Worker> worker);
  /// Ends those that are long idle, and idle sandboxes that grow.
  void sweep();
  /// Ends all that are idle but the last, which the next small call will want.
  void end_idle();
  /// Of all that run no request.
  std::size_t idle_bytes();

  /// As `inspan devices --json`, from a worker of its own: the server opens no driver. While
  /// another thread is asking, the last answer.
  std::string devices_json();
  /// The same, but asked for only once.
  std::vector<DeviceInfo> devices();

 private:
  const ServiceSettings& settings_;
  SharedBlocks& blocks_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Worker>> idle_;  // The last was used last.
  std::string devices_json_;
  std::size_t lister_bytes_ = 0;
  std::mutex listing_;  // Taken before mutex_.
  std::unique_ptr<Worker> lister_;
};

}  // namespace inspan
