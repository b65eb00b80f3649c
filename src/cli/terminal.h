#pragma once

#include <string>
#include <string_view>

#include "inspan/run.h"

namespace inspan {

/// Writes to standard output. Throws if that fails, as on a full disk.
void print(std::string_view text);
/// Writes to standard error.
void print_aside(std::string_view text);
void print_warning(std::string_view warning);

/// Makes Ctrl-C end the program at once with status 130, even inside a driver's compiler.
void exit_on_interrupt();

/// While one lives, Ctrl-C, SIGTERM, SIGHUP and SIGPIPE wait, so that files are never left half
/// written. A second Ctrl-C does not.
class DeferredInterrupts {
 public:
  DeferredInterrupts();
  DeferredInterrupts(const DeferredInterrupts&) = delete;
  DeferredInterrupts& operator=(const DeferredInterrupts&) = delete;
  ~DeferredInterrupts();

  /// Throws `cancelled` if one has come.
  static void check();
  /// Whether one has come, which then no longer ends the program.
  static bool take();
};

/// Drawn on standard error if that is a terminal, once a run has taken long enough to need it.
class ProgressBar {
 public:
  ProgressBar();
  ProgressBar(const ProgressBar&) = delete;
  ProgressBar& operator=(const ProgressBar&) = delete;
  ~ProgressBar() { erase(); }

  /// Where a job waits gets a line of its own, terminal or not.
  void show(const Progress& progress);
  void erase();
  /// Before printing. If that goes to a terminal too, the bar is drawn no more.
  void give_way();

 private:
  bool is_terminal_;
  bool is_shown_ = false;
  double start_;
  std::string waiting_;
};

}  // namespace inspan
