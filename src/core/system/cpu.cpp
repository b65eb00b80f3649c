#include "core/system/cpu.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/fail.h"
#include "core/files/files.h"
#include "core/text.h"

namespace inspan {
namespace {

namespace fs = std::filesystem;

std::string contents_of(const fs::path& file) {
  return try_read_file(file).value_or("");
}

/// "max" (v2) and -1 (v1) mean no limit.
std::optional<double> quota_in(const fs::path& folder, bool version2) {
  const std::string text = version2 ? contents_of(folder / "cpu.max")
                                    : contents_of(folder / "cpu.cfs_quota_us") + " " +
                                          contents_of(folder / "cpu.cfs_period_us");
  const auto fields = split(text, ' ');
  if (fields.size() != 2) return std::nullopt;
  const double quota = parse_number<double>(fields[0]).value_or(0);
  const double period = parse_number<double>(fields[1]).value_or(0);
  if (quota <= 0 || period <= 0) return std::nullopt;
  return quota / period;
}

int affinity_cores() {
  std::array<cpu_set_t, 8> mask{};  // 8,192 processors, the most that Linux is built for.
  if (sched_getaffinity(0, sizeof mask, mask.data()) != 0) return 1;
  return CPU_COUNT_S(sizeof mask, mask.data());
}

std::optional<double> memory_in(const fs::path& folder, bool version2) {
  return parse_number<double>(
      contents_of(folder / (version2 ? "memory.max" : "memory.limit_in_bytes")));
}

std::optional<double> tightest_limit(const fs::path& root, std::string_view controller,
                                     std::optional<double> (*limit_in)(const fs::path&, bool)) {
  std::optional<double> tightest;
  const std::string memberships = contents_of(root / "proc/self/cgroup");
  for (const std::string_view line : split(memberships, '\n')) {
    const auto fields = split(line, ':');  // hierarchy:controllers:path
    if (fields.size() < 3) continue;
    const bool version2 = fields[1].empty();
    const auto controllers = split(fields[1], ',');
    if (!version2 && std::ranges::find(controllers, controller) == controllers.end()) continue;

    // A container may see its own group at the mount's top, so every level is tried.
    const fs::path mount = root / "sys/fs/cgroup" / (version2 ? "" : controller);
    fs::path group = fs::path(line.substr(fields[0].size() + fields[1].size() + 2)).relative_path();
    while (true) {
      if (const auto limit = limit_in(mount / group, version2)) {
        tightest = std::min(*limit, tightest.value_or(*limit));
      }
      if (group.empty()) break;
      group = group.parent_path();
    }
  }
  return tightest;
}

}  // namespace

std::optional<double> cgroup_cpu_quota(const fs::path& root) {
  return tightest_limit(root, "cpu", quota_in);
}

std::optional<double> cgroup_memory_limit(const fs::path& root) {
  return tightest_limit(root, "memory", memory_in);
}

int usable_cores() {
  static const double quota =
      std::min<double>(cgroup_cpu_quota("/").value_or(kMaxThreads), kMaxThreads);
  return std::max(1, std::min(affinity_cores(), static_cast<int>(std::ceil(quota))));
}

int parse_threads(std::string_view text, std::string_view name) {
  const int threads = parse_number<int>(text).value_or(0);
  if (threads < 1 || threads > kMaxThreads) {
    fail(ErrorCode::invalid_argument, "{} must be a whole number from 1 to {}, not {}", name,
         kMaxThreads, quote(text));
  }
  return threads;
}

int resolve_threads(int requested) {
  if (requested != 0) return parse_threads(std::to_string(requested));
  const auto setting = environment("INSPAN_THREADS");
  return setting ? parse_threads(*setting, "INSPAN_THREADS") : usable_cores();
}

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::string cpu_name() {
  const std::string description = contents_of("/proc/cpuinfo");
  for (const std::string_view line : split(description, '\n')) {
    if (line.starts_with("model name")) return std::string(trim(line.substr(line.find(':') + 1)));
  }
  return "CPU";
}

static std::size_t memory_limit = SIZE_MAX;

std::size_t physical_memory_bytes() {
  static const double of_cgroup = cgroup_memory_limit("/").value_or(INFINITY);
  const auto of_machine = static_cast<double>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  return std::min(memory_limit, static_cast<std::size_t>(std::min(of_cgroup, of_machine)));
}

void limit_memory(std::size_t bytes) {
  memory_limit = bytes;
}

}  // namespace inspan
