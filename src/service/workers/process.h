#pragma once

#include <sys/types.h>

#include <atomic>
#include <optional>
#include <string>
#include <vector>

namespace inspan {

/// A child in a process group of its own, which is killed when this ends.
class Process {
 public:
  /// The descriptor that the child finds its socket at.
  static constexpr int kSocket = 3;

  struct Command {
    std::string program;  ///< A path, or a name on PATH.
    std::vector<std::string> words;
    std::optional<std::vector<std::string>> environment{};  ///< Nothing: this process's.
    int error_output = 2;                                   ///< Negative: discarded.
  };

  /// Throws io_failure.
  explicit Process(const Command& command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process() { end(); }

  /// For the child, before anything else: it has inherited the server's connections.
  /// posix_spawn can close them only from glibc 2.34 on.
  static void close_inherited();

  [[nodiscard]] pid_t id() const { return id_; }
  /// The other end, which the caller must close.
  [[nodiscard]] int socket() const { return socket_; }
  bool is_alive();
  /// Any thread may call it.
  void signal(int number) const;
  /// Kills it unless it ends within the time. Gives its status, as waitpid does.
  int end(double seconds = 0);

 private:
  pid_t id_ = 0;
  int socket_ = -1;
  int status_ = 0;
  std::atomic<bool> has_ended_{false};
};

}  // namespace inspan
