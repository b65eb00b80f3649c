#include "cli/terminal.h"

#include <unistd.h>

#include <atomic>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <string>
#include <tuple>

#include "core/fail.h"
#include "core/numbers.h"
#include "core/text.h"
#include "remote/client.h"

namespace inspan {
namespace {

std::atomic<bool> is_deferring{false};
std::atomic<int> deferred_signal{0};
std::atomic<int> interrupts{0};

void on_signal(int signal) {
  if (is_deferring && (signal != SIGINT || ++interrupts == 1)) {
    deferred_signal = signal;
    return;
  }
  if (signal == SIGPIPE) _exit(128 + signal);
  constexpr std::string_view kMessage = "\ninspan: cancelled\n";
  std::ignore = write(STDERR_FILENO, kMessage.data(), kMessage.size());
  _exit(128 + signal);
}

std::string clock_text(double seconds) {
  const auto whole = static_cast<std::int64_t>(std::min(std::ceil(seconds), 1e9));
  if (whole < 3600) return fmt::format("{}:{:02}", whole / 60, whole % 60);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

std::string pace_of(const Progress& progress, double elapsed) {
  if (progress.frames == 0) return fmt::format("{:.1f} s", elapsed);
  std::string rate = fmt::format("{} at {:.1f} a second", progress.frames,
                                 static_cast<double>(progress.frames) / elapsed);
  if (progress.fraction == 0) return rate;
  return fmt::format("{}, {} left", rate, clock_text(elapsed * (1 / progress.fraction - 1)));
}

}  // namespace

void print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    fail(ErrorCode::io_failure, "cannot write to standard output: {}", std::strerror(errno));
  }
}

void print_aside(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stderr);
}

void print_warning(std::string_view warning) {
  print_aside(fmt::format("inspan: warning: {}\n", printable(warning)));
}

void exit_on_interrupt() {
  std::signal(SIGINT, on_signal);
  std::signal(SIGTERM, on_signal);
  if (std::signal(SIGHUP, on_signal) == SIG_IGN) std::signal(SIGHUP, SIG_IGN);  // Under nohup.
  std::signal(SIGXFSZ, SIG_IGN);  // A file size limit then fails the write, which cleans up.
}

DeferredInterrupts::DeferredInterrupts() {
  is_deferring = true;
  std::signal(SIGPIPE, on_signal);
}

DeferredInterrupts::~DeferredInterrupts() {
  is_deferring = false;
  if (deferred_signal != 0) on_signal(deferred_signal);
}

void DeferredInterrupts::check() {
  if (deferred_signal != 0) fail(ErrorCode::cancelled, "cancelled");
}

bool DeferredInterrupts::take() {
  return deferred_signal.exchange(0) != 0;
}

ProgressBar::ProgressBar() : is_terminal_(isatty(STDERR_FILENO) != 0), start_(steady_seconds()) {}

void ProgressBar::show(const Progress& progress) {
  constexpr double kQuietSeconds = 0.2;
  constexpr std::size_t kWidth = 24;
  const double elapsed = steady_seconds() - start_;
  if (progress.stage.starts_with(kQueuedStage)) {
    if (std::exchange(waiting_, progress.stage) == progress.stage) return;
    erase();
    return print_aside(printable(progress.stage) + "\n");
  }
  if (!is_terminal_ || elapsed < kQuietSeconds) return;
  const auto filled = static_cast<std::size_t>(progress.fraction * kWidth);
  const bool is_endless = progress.frames > 0 && progress.fraction == 0;
  const std::string bar = is_endless ? ""
                                     : fmt::format("[{:<{}}] {:3.0f}%  ", std::string(filled, '#'),
                                                   kWidth, 100 * progress.fraction);
  print_aside(fmt::format("\r{:<8} {}{}\x1b[K", printable(progress.stage), bar,
                          pace_of(progress, elapsed)));
  is_shown_ = true;
}

void ProgressBar::erase() {
  if (is_shown_) print_aside("\r\x1b[K");
  is_shown_ = false;
}

void ProgressBar::give_way() {
  if (!is_terminal_ || isatty(STDOUT_FILENO) == 0) return;
  erase();
  is_terminal_ = false;
}

}  // namespace inspan
