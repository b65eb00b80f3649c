#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

namespace inspan {

constexpr int kMaxThreads = 1024;

/// The cores that this process may use: its affinity mask, capped by its cgroup's CPU quota.
int usable_cores();

/// The tightest quota, in cores, of the process's cgroup (v1 or v2) and those above it.
/// `root` stands for "/".
std::optional<double> cgroup_cpu_quota(const std::filesystem::path& root);
/// The same for memory, in bytes.
std::optional<double> cgroup_memory_limit(const std::filesystem::path& root);

/// Reads a number of threads. `name` is for the message.
int parse_threads(std::string_view text, std::string_view name = "threads");

/// `requested` unless it is 0, else INSPAN_THREADS, else every usable core.
int resolve_threads(int requested);

std::string cpu_name();
std::string host_name();
/// The least of the machine's, its cgroup's and the limit.
std::size_t physical_memory_bytes();
/// Makes operations refuse what needs more. Call it before the first of them.
void limit_memory(std::size_t bytes);

}  // namespace inspan
