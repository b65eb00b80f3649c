#include "storm/multilang.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "core/fail.h"
#include "core/files/files.h"
#include "core/numbers.h"
#include "core/text.h"

namespace inspan::storm {
namespace {

constexpr std::string_view kEnd = "\nend\n";
/// Holds the largest image as a data URL.
constexpr std::size_t kLargestMessage = 512 * kMebibyte;
constexpr std::size_t kMaxMembers = 100'000;  // A handshake names every task of the topology.

int private_copy(int descriptor) {
  const int copy = fcntl(descriptor, F_DUPFD_CLOEXEC, 3);
  if (copy < 0) fail(ErrorCode::io_failure, "cannot talk to Storm: {}", errno_text());
  return copy;
}

}  // namespace

Error current_fault() {
  try {
    throw;
  } catch (const Json::exception& error) {
    return {ErrorCode::bad_input,
            "a message is not of the form that inspan takes: " + json_error_cause(error)};
  } catch (...) {
    return current_error();
  }
}

Multilang::Multilang() : input_(private_copy(STDIN_FILENO)), output_(private_copy(STDOUT_FILENO)) {
  if (isatty(input_) != 0) {
    fail(ErrorCode::invalid_argument, "this command is for Storm to start; see docs/storm.md");
  }
  dup2(FileDescriptor("/dev/null", O_RDONLY).number(), STDIN_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  std::signal(SIGPIPE, SIG_IGN);
  try {
    shake_hands();
  } catch (...) {
    const Error error = current_fault();
    fail(error.code(), "the handshake with Storm failed: {}", error.what());
  }
}

void Multilang::shake_hands() {
  const std::optional<Json> setup = receive();
  if (!setup) fail(ErrorCode::bad_input, "the input ended");
  const std::filesystem::path folder = setup->at("pidDir").get<std::string>();
  if (!FileDescriptor(folder / std::to_string(getpid()), O_WRONLY | O_CREAT).is_open()) {
    fail(ErrorCode::io_failure, "cannot write in {}: {}", quote(folder.native()), errno_text());
  }
  const Json context = setup->value("context", Json::object());
  const Json components = context.value("task->component", Json::object());
  const std::int64_t own = context.value("taskid", 0);
  if (const auto mine = components.find(std::to_string(own)); mine != components.end()) {
    tasks = 0;
    for (const auto& [task, component] : components.items()) {
      if (component != *mine) continue;
      ++tasks;
      place += parse_number<std::int64_t>(task) < own ? 1U : 0U;
    }
  }
  send({{"pid", getpid()}});
}

std::optional<Json> Multilang::receive() {
  std::size_t end = unread_.find(kEnd);
  while (end == std::string::npos) {
    if (unread_.size() > kLargestMessage) {
      fail(ErrorCode::too_large, "a message from Storm has over {} MiB",
           kLargestMessage / kMebibyte);
    }
    std::array<char, 1 << 16> piece;
    const ssize_t count = read(input_, piece.data(), piece.size());
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return std::nullopt;
    const std::size_t searched = unread_.size() - std::min(unread_.size(), kEnd.size());
    unread_.append(piece.data(), static_cast<std::size_t>(count));
    end = unread_.find(kEnd, searched);
  }
  Json message =
      parse_json(std::string_view(unread_).substr(0, end), "a message from Storm", kMaxMembers);
  unread_.erase(0, end + kEnd.size());
  return message;
}

void Multilang::send(const Json& message) {
  const std::string text = dump(message).append(kEnd);
  const std::scoped_lock lock(sending_);
  if (!write_all(output_, text)) _exit(1);
}

}  // namespace inspan::storm
