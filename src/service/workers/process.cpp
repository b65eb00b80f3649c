#include "service/workers/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <thread>

#include "core/fail.h"
#include "core/files/files.h"
#include "core/numbers.h"

namespace inspan {
namespace {

std::vector<char*> pointers_to(const std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace

Process::Process(const Command& command) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    fail(ErrorCode::io_failure, "cannot start a worker: {}", errno_text());
  }
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_addopen(&files, STDIN_FILENO, "/dev/null", O_RDWR, 0);
  posix_spawn_file_actions_adddup2(&files, STDIN_FILENO, STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&files, std::max(command.error_output, 0), STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&files, ends[1], kSocket);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);
  const int failure = posix_spawnp(
      &id_, command.program.c_str(), &files, &attributes, pointers_to(command.words).data(),
      command.environment ? pointers_to(*command.environment).data() : environ);
  posix_spawn_file_actions_destroy(&files);
  posix_spawnattr_destroy(&attributes);
  close(ends[1]);
  socket_ = ends[0];
  if (failure == 0) return;
  close(socket_);
  errno = failure;
  fail(ErrorCode::io_failure, "cannot start {}: {}", command.words[0], errno_text());
}

void Process::close_inherited() {
  std::vector<int> open;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd"))
    open.push_back(std::stoi(entry.path().filename()));
  for (const int descriptor : open) {
    if (descriptor > kSocket) close(descriptor);
  }
}

bool Process::is_alive() {
  if (!has_ended_ && waitpid(id_, &status_, WNOHANG) != 0) has_ended_ = true;
  return !has_ended_;
}

void Process::signal(int number) const {
  if (!has_ended_) kill(id_, number);
}

int Process::end(double seconds) {
  // One that is stuck in a driver may not die even when killed, and is then left behind.
  constexpr double kSecondsToDie = 2;
  const auto wait = [&](double most) {
    for (const double limit = steady_seconds() + most; is_alive() && steady_seconds() < limit;) {
      std::this_thread::sleep_for(std::chrono::microseconds(500));
    }
  };
  wait(seconds);
  signal(SIGKILL);
  wait(kSecondsToDie);
  if (!has_ended_.exchange(true)) status_ = SIGKILL;
  return status_;
}

}  // namespace inspan
