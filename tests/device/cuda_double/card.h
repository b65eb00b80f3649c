#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <string>

#include "device/cuda_double/control.h"

namespace cuda_double {

/// A stream's commands. They run only when an event behind them is found to have ended, and then
/// only those that it depends on, so a missing wait shows.
class CommandList {
 public:
  /// A place in a list.
  struct Point {
    std::shared_ptr<CommandList> list;
    std::size_t commands = 0;
    double time = 0;  ///< When the model has them end.

    void reach() const { list->run_until(commands); }
  };

  void add(std::function<void()> command, double end);
  void wait_for(const Point& point);
  void drop_all();
  [[nodiscard]] std::size_t size() const { return run_ + pending_.size(); }
  [[nodiscard]] double end() const { return end_; }

 private:
  void run_until(std::size_t commands);

  std::deque<std::function<void()>> pending_;
  std::size_t run_ = 0;
  double end_ = 0;
};

/// When a card's engines are free. Each does one command at a time.
class CardClock {
 public:
  enum class Engine : std::uint8_t { upload, compute, download };

  static double now();
  static double copy_seconds(std::size_t bytes);
  static double kernel_seconds(double threads, const ThreadWork& work);

  /// Gives the command's end.
  double book(Engine engine, const std::string& name, double earliest, double seconds);

 private:
  std::array<double, 3> free_at_{};
};

}  // namespace cuda_double
