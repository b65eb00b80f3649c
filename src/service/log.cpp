#include "service/log.h"

#include <fmt/chrono.h>
#include <unistd.h>

#include <utility>

#include "core/numbers.h"
#include "core/system/thread_pool.h"

namespace inspan {
namespace {

constexpr std::size_t kMaxWaitingBytes = 4 * kMebibyte;
constexpr std::chrono::milliseconds kBetweenWrites(50);

std::string line_of(std::string_view level, std::string_view event,
                    std::initializer_list<Log::Field> fields) {
  const auto milliseconds = static_cast<std::int64_t>(unix_seconds() * 1e3);
  std::string line = fmt::format(R"({{"time":"{:%FT%T}.{:03}Z","level":"{}","event":"{}")",
                                 fmt::gmtime(static_cast<std::time_t>(milliseconds / 1000)),
                                 milliseconds % 1000, level, event);
  for (const Log::Field& field : fields) line += fmt::format(R"(,"{}":{})", field.name, field.json);
  return line += "}\n";
}

}  // namespace

double unix_seconds() {
  return std::chrono::duration<double>(std::chrono::system_clock::now().time_since_epoch()).count();
}

Log::Log() {
  start_thread([lines = lines_] { copy_out(*lines); }).detach();
}

Log::~Log() {
  std::unique_lock lock(lines_->mutex);
  lines_->is_closing = true;
  lines_->changed.notify_all();
  lines_->changed.wait_for(lock, std::chrono::seconds(1), [&] { return lines_->is_closed; });
}

void Log::write(std::string_view level, std::string_view event,
                std::initializer_list<Field> fields) {
  const std::string line = line_of(level, event, fields);
  const std::scoped_lock lock(lines_->mutex);
  if (lines_->waiting.size() > kMaxWaitingBytes) {
    ++lines_->lost;
  } else {
    lines_->waiting += line;
  }
}

void Log::copy_out(Lines& lines) {
  std::unique_lock lock(lines.mutex);
  while (!lines.is_closing || !lines.waiting.empty()) {
    lines.changed.wait_for(lock, kBetweenWrites, [&] { return lines.is_closing; });
    std::string text = std::exchange(lines.waiting, {});
    if (lines.lost > 0)
      text += line_of("warning", "lines_lost", {{"count", std::exchange(lines.lost, 0)}});
    lock.unlock();
    for (std::string_view rest = text; !rest.empty();) {
      const ssize_t written = ::write(STDERR_FILENO, rest.data(), rest.size());
      rest.remove_prefix(written > 0 ? static_cast<std::size_t>(written) : rest.size());
    }
    lock.lock();
  }
  lines.is_closed = true;
  lines.changed.notify_all();
}

}  // namespace inspan
