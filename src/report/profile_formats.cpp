// Writes a profile as text and as a Chrome trace.

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "core/text.h"
#include "inspan/profile.h"
#include "io/json.h"

namespace inspan {
namespace {

std::string last_layer(const std::string& path) {
  return path.substr(path.rfind('/') + 1);
}

std::string table(std::string_view title, const std::vector<ProfileRow>& rows) {
  std::string text =
      fmt::format("{:<34} {:<10} {:>6} {:>11} {:>7}\n", title, "device", "calls", "ms", "share");
  for (const ProfileRow& row : rows) {
    const auto depth = static_cast<std::size_t>(std::ranges::count(row.name, '/'));
    text += fmt::format("{:<34} {:<10} {:>6} {:>11.3f} {:>6.1f}%\n",
                        std::string(2 * depth + 2, ' ') + last_layer(row.name), row.device,
                        row.calls, row.seconds * 1e3, row.share * 100);
  }
  return text + "\n";
}

}  // namespace

std::string Profile::text() const {
  std::string text = table("By path", by_path()) + table("By layer (own time)", by_layer());
  text += fmt::format("{:<20} {:>12} {:>12} {:>12} {:>12}\n", "By device", "compute ms",
                      "transfer ms", "MB moved", "setup ms");
  for (const DeviceTime& time : by_device()) {
    text += fmt::format("  {:<18} {:>12.3f} {:>12.3f} {:>12.3f} {:>12.3f}\n", time.device,
                        time.compute_seconds * 1e3, time.transfer_seconds * 1e3,
                        static_cast<double>(time.transfer_bytes) / 1e6, time.setup_seconds * 1e3);
  }
  return text + fmt::format("\nTotal {:.3f} ms\n", seconds * 1e3);
}

std::string Profile::chrome_trace() const {
  constexpr std::array kCategories = {"compute", "transfer", "setup"};
  std::vector<std::string> events;
  events.reserve(spans.size());
  for (const ProfileSpan& span : spans) {
    events.push_back(fmt::format(
        R"({{"name":{},"cat":"{}","ph":"X","pid":1,"tid":{},"ts":{:.3f},"dur":{:.3f},)"
        R"("args":{{"path":{},"device":{},"bytes":{}}}}})",
        json_string(last_layer(span.path)), kCategories.at(static_cast<std::size_t>(span.activity)),
        span.thread, span.begin * 1e6, (span.end - span.begin) * 1e6, json_string(span.path),
        json_string(span.device), span.bytes));
  }
  return fmt::format("{{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n{}\n]}}\n",
                     join(events, ",\n"));
}

}  // namespace inspan
