#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "cli/commands.h"
#include "cli/terminal.h"
#include "core/cpu.h"
#include "core/fail.h"
#include "core/files.h"
#include "core/text.h"
#include "schedule/device_choice.h"
#include "service/routes.h"

namespace inspan {
namespace {

void keep_state_in(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error) {
    fail(ErrorCode::invalid_argument, "cannot keep state in {}: {}", quote(folder.native()),
         lower_case(error.message()));
  }
  require_writable(folder / "probe");
  setenv("INSPAN_CACHE_DIR", std::filesystem::absolute(folder / "cache").c_str(), 1);
}

}  // namespace

int run_server(const ServeArguments& arguments) {
  const int threads = resolve_threads(arguments.threads ? parse_threads(*arguments.threads) : 0);
  const HttpOptions options{
      .port = static_cast<std::uint16_t>(whole_number("port", arguments.port, 0, 65535)),
      // More workers than cores, so that a few long requests do not hold up the short ones.
      .workers = static_cast<std::size_t>(std::max(4, threads)),
      .max_body_bytes = whole_number("max-body", arguments.max_body, 1, 4096) * kMebibyte,
      .on_listening =
          [](std::uint16_t port) {
            print(fmt::format("listening on http://127.0.0.1:{}\n", port));
          },
  };
  if (arguments.state) keep_state_in(*arguments.state);
  const RunOptions defaults{.policy = arguments.policy.value_or(""), .threads = threads};
  choose_devices(Job(defaults));  // A wrong policy or configuration stops it here.
  serve_http(options, routes(defaults));
  return 0;
}

}  // namespace inspan
