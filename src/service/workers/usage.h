#pragma once

#include <sys/types.h>

#include <cstddef>
#include <ctime>
#include <filesystem>
#include <vector>

// What processes use of the machine. For one that has gone, each gives 0.

namespace inspan {

struct ResidentBytes {
  explicit ResidentBytes(pid_t process);
  /// Without memory that is shared or a file's.
  [[nodiscard]] std::size_t own() const { return all - shared; }

  std::size_t all = 0;
  std::size_t shared = 0;
};

/// The process and its descendants. It stops once it has more than `most`.
std::vector<pid_t> family_of(pid_t process, std::size_t most);

double seconds_on(clockid_t clock);
double cpu_seconds_of(pid_t process);
/// Those that run, or wait for a core.
std::size_t ready_threads_of(pid_t process);
/// Of the files in the folder, and those without a name that the process has open on its disk.
std::size_t bytes_written_by(pid_t process, const std::filesystem::path& folder);

/// Gives back to the system what this process keeps for reuse, but for so much.
void free_spare_memory(std::size_t keep_bytes);

}  // namespace inspan
