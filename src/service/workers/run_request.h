#pragma once

#include <filesystem>
#include <functional>

#include "service/worker_request.h"

namespace inspan {

struct RequestContext {
  /// Throws if a result of that size is beyond the limit.
  void require_room_for(std::size_t bytes) const;

  std::size_t result_bytes = 0;
  std::string policy;             ///< For a form that names none.
  std::filesystem::path scratch;  ///< A folder that it may make, and then removes.
  std::function<void(const Progress&)> on_progress;
  std::function<void(const std::string& output, std::string json)> on_record;
};

/// Does the request in this process, which must be doing nothing else. Throws Error.
WorkerResponse run_request(const WorkerRequest& work, const RequestContext& context);

}  // namespace inspan
