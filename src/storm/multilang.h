#pragma once

#include <mutex>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "inspan/error.h"

namespace inspan::storm {

/// Unlike the ordered kind, it finds one of thousands of members quickly, as a handshake may have.
using Tree = nlohmann::json;

/// Errors begin with `name`.
Tree parse_tree(std::string_view text, std::string_view name);
/// One line. Bytes that are not UTF-8 become U+FFFD.
std::string text_of(const Tree& tree);
/// As current_error, but a tree of the wrong shape is bad input.
Error current_fault();

/// The child's end of Storm's multilang protocol. It takes standard input and output for itself,
/// so that what a driver prints goes to standard error.
class Multilang {
 public:
  /// Shakes hands.
  Multilang();

  /// Nothing once Storm has closed its end. For one thread.
  std::optional<Tree> receive();

  /// Any thread may call these. They end the process if Storm has gone.
  void send(const Tree& message);
  void command(const char* name, const Tree& id) { send({{"command", name}, {"id", id}}); }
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
