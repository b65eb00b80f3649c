#include "cli/terminal.h"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <string>
#include <tuple>

#include "core/fail.h"
#include "core/numbers.h"

namespace inspan {
namespace {

std::atomic<bool> is_deferring{false};
std::atomic<int> deferred_signal{0};

void on_signal(int signal) {
  if (is_deferring) {
    deferred_signal = signal;
    return;
  }
  constexpr std::string_view kMessage = "\ninspan: cancelled\n";
  std::ignore = write(STDERR_FILENO, kMessage.data(), kMessage.size());
  _exit(128 + signal);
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

void exit_on_interrupt() {
  std::signal(SIGINT, on_signal);
  std::signal(SIGTERM, on_signal);
  std::signal(SIGXFSZ, SIG_IGN);  // A file size limit then fails the write, which cleans up.
}

DeferredInterrupts::DeferredInterrupts() {
  is_deferring = true;
}

DeferredInterrupts::~DeferredInterrupts() {
  is_deferring = false;
  if (deferred_signal != 0) on_signal(deferred_signal);
}

void DeferredInterrupts::check() {
  if (deferred_signal != 0) fail(ErrorCode::cancelled, "cancelled");
}

ProgressBar::ProgressBar() : is_terminal_(isatty(STDERR_FILENO) != 0), start_(steady_seconds()) {}

void ProgressBar::show(const Progress& progress) {
  constexpr double kQuietSeconds = 0.2;
  constexpr std::size_t kWidth = 30;
  const double elapsed = steady_seconds() - start_;
  if (!is_terminal_ || elapsed < kQuietSeconds) return;
  const auto filled = static_cast<std::size_t>(progress.fraction * kWidth);
  print_aside(fmt::format("\r{:<8} [{:<{}}] {:3.0f}%  {:.1f} s\x1b[K", progress.stage,
                          std::string(filled, '#'), kWidth, 100 * progress.fraction, elapsed));
  is_shown_ = true;
}

void ProgressBar::erase() {
  if (is_shown_) print_aside("\r\x1b[K");
  is_shown_ = false;
}

}  // namespace inspan
