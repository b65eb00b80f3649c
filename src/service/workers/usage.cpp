#include "service/workers/usage.h"

#include <fmt/format.h>
#include <malloc.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "core/files/files.h"
#include "core/memory/buffer_pool.h"
#include "core/system/per_process.h"
#include "core/text.h"

namespace inspan {
namespace {

namespace fs = std::filesystem;

std::vector<std::size_t> numbers_in(const fs::path& file) {
  const std::string text = try_read_file(file).value_or("");
  std::vector<std::size_t> numbers;
  for (const std::string_view word : split(text, ' ')) {
    if (const auto number = parse_number<std::size_t>(word)) numbers.push_back(*number);
  }
  return numbers;
}

/// The folder may go at any time.
template <class Iterator = fs::directory_iterator, class Visit>
void for_each_entry(const fs::path& folder, const Visit& visit) {
  std::error_code gone;
  for (Iterator entry(folder, gone); !gone && entry != Iterator(); entry.increment(gone))
    visit(entry->path());
}

fs::path threads_folder(pid_t process) {
  return fmt::format("/proc/{}/task", process);
}

}  // namespace

ResidentBytes::ResidentBytes(pid_t process) {
  const std::vector<std::size_t> pages = numbers_in(fmt::format("/proc/{}/statm", process));
  if (pages.size() < 3) return;
  all = pages[1] * static_cast<std::size_t>(getpagesize());
  shared = std::min(all, pages[2] * static_cast<std::size_t>(getpagesize()));
}

std::vector<pid_t> family_of(pid_t process, std::size_t most) {
  std::vector<pid_t> family = {process};
  for (std::size_t at = 0; at < family.size() && family.size() <= most; ++at) {
    for_each_entry(threads_folder(family[at]), [&](const fs::path& thread) {
      for (const std::size_t child : numbers_in(thread / "children"))
        family.push_back(static_cast<pid_t>(child));
    });
  }
  return family;
}

double seconds_on(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
}

double cpu_seconds_of(pid_t process) {
  clockid_t clock = 0;
  return clock_getcpuclockid(process, &clock) == 0 ? seconds_on(clock) : 0;
}

std::size_t ready_threads_of(pid_t process) {
  std::size_t ready = 0;
  for_each_entry(threads_folder(process), [&](const fs::path& thread) {
    const std::string line = try_read_file(thread / "stat").value_or("");
    // The state follows the name, which is in brackets.
    if (line.compare(std::min(line.rfind(')'), line.size()), 3, ") R") == 0) ++ready;
  });
  return ready;
}

std::size_t bytes_written_by(pid_t process, const fs::path& folder) {
  struct stat place{};
  if (stat(folder.c_str(), &place) != 0) return 0;
  std::size_t bytes = 0;
  const auto count = [&](const fs::path& path, bool is_named) {
    struct stat file{};
    if (stat(path.c_str(), &file) == 0 && file.st_dev == place.st_dev &&
        (file.st_nlink > 0) == is_named)
      bytes += static_cast<std::size_t>(file.st_blocks) * S_BLKSIZE;
  };
  for_each_entry<fs::recursive_directory_iterator>(
      folder, [&](const fs::path& path) { count(path, true); });
  for_each_entry(fmt::format("/proc/{}/fd", process),
                 [&](const fs::path& path) { count(path, false); });
  return bytes;
}

void free_spare_memory(std::size_t keep_bytes) {
  per_process<BufferPool>().trim(keep_bytes);
  malloc_trim(0);
}

}  // namespace inspan
