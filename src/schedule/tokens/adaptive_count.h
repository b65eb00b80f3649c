#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace inspan {

/// A task that a token's holder has finished.
struct DeviceSample {
  double began = 0;
  double ended = 0;
  double work = 0;     ///< The seconds that one CPU core would have needed for it.
  double cores = 0;    ///< That waited for the device instead of working.
  double holders = 1;  ///< Of the device meanwhile, this one included.
};

/// Finds the count of tokens that gives a machine the most throughput.
///
/// Throughput is counted in CPU cores. Every worker is worth its cores whatever the count, so only
/// the gain differs: what the holders get done on the device, less the cores that they give up.
/// Each count's gain is measured in rounds of a few tasks. Neighbours of the best are tried until
/// it is clear that they are no better, and after that only for 1% of the throughput.
///
/// It is plain data, shared between processes as bytes. All zero is its state before any use.
class AdaptiveCount {
 public:
  static constexpr std::size_t kMost = 64;

  /// Begins at the estimate, unless it has begun and is sound: any process may have written it.
  void begin(std::size_t estimate, double now);
  [[nodiscard]] bool is_sound(double now) const;

  /// The count in force. It differs from `best` while another is tried.
  [[nodiscard]] std::size_t count() const { return count_; }
  [[nodiscard]] std::size_t best() const { return best_; }

  void note_device_task(const DeviceSample& sample);
  /// A task that was refused has done this work on the CPU.
  void note_refused_task(double work, double now);

 private:
  /// Means over rounds, or sums within one.
  struct Measure {
    double weight;
    double throughput;
    double gain;
    double holders;
  };
  struct Round {
    double began;
    double tasks;
    double work;          ///< Refused tasks' too.
    double longest_task;  ///< On the CPU.
    Measure sums;         ///< Weighted by seconds.
  };

  void start_round(std::size_t count, double now);
  [[nodiscard]] bool belongs_to_round(const DeviceSample& sample) const;
  [[nodiscard]] bool is_dire(const Measure& measure) const;
  [[nodiscard]] double doubt_between(std::size_t one, std::size_t other) const;
  void end_round(const Measure& seen, double now);
  void absorb(const Measure& seen);
  [[nodiscard]] bool was_filled(std::size_t count) const;
  void choose_best();
  [[nodiscard]] bool may_try(std::size_t count) const;
  std::size_t next_count();
  std::size_t next_retest();

  std::uint32_t has_begun_;
  std::uint32_t count_;
  std::uint32_t best_;
  std::uint32_t retests_;
  std::uint32_t highest_retest_;
  std::uint16_t has_demand_;  // A task was refused since the last trial.
  std::uint16_t is_retest_;
  double savings_;   // Core-seconds that retests may lose.
  double variance_;  // Of a round's throughput, relative to its mean.
  Round round_;
  std::array<Measure, kMost + 1> counts_;  // A weight of 0: not known.
};

}  // namespace inspan
