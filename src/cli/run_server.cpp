#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>

#include "cli/commands.h"
#include "cli/terminal.h"
#include "core/fail.h"
#include "core/files/files.h"
#include "core/system/cpu.h"
#include "core/system/thread_pool.h"
#include "core/text.h"
#include "io/json.h"
#include "service/memory_budget.h"
#include "service/service.h"
#include "service/store/keys.h"

namespace inspan {
namespace {

namespace fs = std::filesystem;

std::size_t scale_of(const ServeLimit& limit) {
  return std::string_view(limit.unit) == "MIB" ? kMebibyte : 1;
}

struct TemporaryState {
  TemporaryState() {
    if (mkdtemp(path.data()) != nullptr) return;
    fail(ErrorCode::io_failure, "cannot make {}: {}", quote(path), errno_text());
  }
  TemporaryState(const TemporaryState&) = delete;
  TemporaryState& operator=(const TemporaryState&) = delete;
  ~TemporaryState() {
    std::error_code ignored;
    fs::remove_all(path, ignored);
  }

  std::string path = environment("TMPDIR").value_or("/tmp") + "/inspan-XXXXXX";
};

/// The pipe closes however the parent ends. The key keeps the machine's other users out.
void serve_parent(ServiceSettings settings) {
  const TemporaryState state;
  settings.state = state.path;
  const std::string key = [&] {
    Database database(settings.state);
    return add_key(database, "parent");
  }();
  run_service(settings, [&](const std::string& url) {
    print(fmt::format("{{\"url\":\"{}\",\"key\":\"{}\",\"state\":{}}}\n", url, key,
                      json_string(state.path)));
    start_thread([] {
      for (char ignored = 0; read(STDIN_FILENO, &ignored, 1) > 0;) continue;
      kill(getpid(), SIGINT);
    }).detach();
  });
}

}  // namespace

const std::vector<ServeLimit>& serve_limits() {
  using S = ServiceSettings;
  static const std::vector<ServeLimit> limits = {
      {"workers", "N",
       "A client's calls and jobs that run at once (default: the threads, and at least 4)", 1, 1024,
       &S::workers},
      {"queue", "N", "Calls and jobs that a client may have waiting", 1, 1e6, &S::queue},
      {"rate", "N", "A client's requests a second (default: 1000 with keys, else any)", 1, 1e9,
       &S::rate},
      {"max-body", "MIB", "A request, also when it is unpacked", 1, 4096, &S::body_bytes},
      {"memory-budget", "MIB", "The server and its workers together (default: 80% of the memory)",
       256, 1e9, &S::budget_bytes},
      {"disk-budget", "MIB", "All clients' files in the state folder (default: what the disk has)",
       1, 1e9, &S::disk_bytes},
      {"max-memory", "MIB", "What one call or job may use (default: five eighths of the budget)",
       16, 1e9, &S::memory_bytes},
      {"max-arrays", "MIB", "What a client keeps in memory", 0, 1e9, &S::array_bytes},
      {"max-storage", "MIB", "A client's jobs on the disk", 0, 1e9, &S::storage_bytes},
      {"call-seconds", "S", "A call, with its wait", 0.01, 1e9, &S::call_seconds},
      {"job-seconds", "S", "A job, once it runs", 0.01, 1e9, &S::job_seconds},
      {"expiry-seconds", "S", "For which a job is kept after its end", 0.01, 1e9,
       &S::expiry_seconds},
      {"hang-seconds", "S", "After which a silent worker or driver is given up", 0.5, 1e9,
       &S::hang_seconds},
      {"drain-seconds", "S", "For running work after SIGTERM", 0, 1e9, &S::drain_seconds},
      {"kernel-seconds", "S", "A kernel's call, with compiling", 0.1, 1e9, &S::kernel_seconds},
      {"kernel-memory", "MIB", "A kernel's sandbox", 16, 1e9, &S::kernel_memory_bytes},
  };
  return limits;
}

std::string help_for(const ServeLimit& limit) {
  if (std::string_view(limit.help).ends_with(')')) return limit.help;
  const ServiceSettings usual;
  const double value =
      std::visit([&](auto member) { return static_cast<double>(usual.*member); }, limit.setting);
  return fmt::format("{} (default: {:g})", limit.help,
                     value / static_cast<double>(scale_of(limit)));
}

int run_server(const ServeArguments& arguments) {
  ServiceSettings settings = arguments.settings;
  settings.port = static_cast<std::uint16_t>(whole_number("port", arguments.port, 0, 65535));
  settings.threads = static_cast<std::size_t>(
      resolve_threads(arguments.threads ? parse_threads(*arguments.threads) : 0));
  // More workers than cores, so that a few long requests do not hold up the short ones.
  settings.workers = std::max(settings.workers, settings.threads);
  settings.budget_bytes = physical_memory_bytes() / 5 * 4;
  settings.memory_bytes = SIZE_MAX;
  if (arguments.is_child) {  // It has no other clients to protect.
    settings.rate = 1'000'000'000;
    settings.body_bytes = 4096 * kMebibyte;
    settings.array_bytes = settings.budget_bytes;
    settings.call_seconds = settings.job_seconds;
  }
  for (const ServeLimit& limit : serve_limits()) {
    const Typed& typed = arguments.limits.at(limit.flag);
    if (!typed) continue;
    if (const auto* whole = std::get_if<0>(&limit.setting)) {
      settings.** whole = whole_number(limit.flag, *typed, limit.min, limit.max) * scale_of(limit);
    } else {
      settings.*std::get<1>(limit.setting) = real_number(limit.flag, *typed, limit.min, limit.max);
    }
  }
  settings.memory_bytes =
      std::min(settings.memory_bytes, MemoryBudget::largest_work(settings.budget_bytes));
  settings.body_bytes = std::min(settings.body_bytes, settings.budget_bytes / 2);
  if (arguments.is_child) return serve_parent(settings), 0;
  settings.state = state_folder(arguments.state);
  run_service(settings,
              [](const std::string& url) { print(fmt::format("listening on {}\n", url)); });
  return 0;
}

}  // namespace inspan
