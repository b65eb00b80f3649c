#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "inspan/error.h"
#include "io/json_tree.h"

namespace inspan::storm {

/// As current_error, but a tree of the wrong shape is bad input.
Error current_fault();

/// The child's end of Storm's multilang protocol. It takes standard input and output for itself,
/// so that what a driver prints goes to standard error.
class Multilang {
 public:
  /// Shakes hands.
  Multilang();

  /// Nothing once Storm has closed its end. For one thread.
  std::optional<Json> receive();

  /// Any thread may call these. They end the process if Storm has gone.
  void send(const Json& message);
  void command(const char* name, const Json& id) { send({{"command", name}, {"id", id}}); }
  void sync() { send({{"command", "sync"}}); }
  /// Shown in Storm's UI and log.
  void report(const std::string& error) { send({{"command", "error"}, {"msg", error}}); }

  /// This task's place among those of its component, from 0, and their count.
  std::size_t place = 0;
  std::size_t tasks = 1;

 private:
  void shake_hands();

  int input_;
  int output_;
  std::string unread_;
  std::mutex sending_;
};

}  // namespace inspan::storm
