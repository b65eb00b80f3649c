#pragma once

#include <string>
#include <vector>

#include "service/settings.h"

// The inside of a worker. For each request it sends these messages, ending with done or error:
//   pulse, the seconds of the longest call into a driver
//   progress, stage, fraction
//   record, output, JSON
//   room, bytes; which the server answers with shared memory for the next large result
//   done, spoilt, media type, body, and an id and contents for each thing that is kept
//   error, spoilt, code, message
// `spoilt` is not empty if a device has failed in this process. A result that went into room is
// sent as an empty item. SIGUSR1 cancels the request.

namespace inspan {

/// The first argument of the program when it is a worker.
constexpr const char* kWorkerCommand = "serve-worker";

/// What a worker may keep between requests, for reuse.
inline std::size_t spare_bytes_of_worker(const ServiceSettings& settings) {
  return settings.budget_bytes / 32;
}

std::vector<std::string> worker_arguments(const ServiceSettings& settings, bool is_sandboxed);
/// Takes what worker_arguments gave, and serves until the server has gone.
int run_worker(const std::vector<std::string>& arguments);

/// Where the worker with this process id writes files.
std::filesystem::path scratch_folder(const std::filesystem::path& state, int process);

}  // namespace inspan
