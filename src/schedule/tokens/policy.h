#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace inspan {

/// Who may use a device. docs/sharing.md describes each kind.
struct Policy {
  enum class Kind : std::uint8_t { cpu_only, gpu_always, priority, utilization, tokens, adaptive };
  static constexpr std::size_t kMaxTokens = 1024;
  static constexpr std::size_t kUnlimited = SIZE_MAX;

  /// Throws invalid_argument.
  static Policy parse(std::string_view text);
  [[nodiscard]] std::string name() const;
  bool operator==(const Policy&) const = default;

  Kind kind = Kind::adaptive;
  std::size_t tokens = kUnlimited;  ///< The most holders at once.
  int top_ranks = 1;                ///< Of `priority`.
  double max_load = 0.8;            ///< Of `utilization`.
  double max_memory = 0.9;          ///< The share of a device's memory that admission may promise.
};

/// A task's wish for a device.
struct TokenRequest {
  std::string_view operation{};
  std::string_view task{};
  std::size_t bytes = 0;
  int rank = 1;  ///< Of its stage in a pipeline; 1 is the top.

  // For `adaptive`.
  bool is_demanded = false;   ///< The job left no choice of where it runs.
  bool is_promising = false;  ///< Its own history does not speak against the device.
  std::size_t estimated_count = 1;
};

/// A device, without the task that asks.
struct Occupancy {
  std::size_t holders = 0;
  std::size_t used_bytes = 0;
  std::size_t memory_bytes = 0;
  double load = 0;  ///< The share of the recent past in which it was busy.
  std::size_t adaptive_count = 0;
};

bool admits(const Policy& policy, const TokenRequest& request, const Occupancy& device);

}  // namespace inspan
