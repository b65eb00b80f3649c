#pragma once

#include <optional>
#include <string>

#include "schema/value.h"

namespace inspan {

/// Synthetic arguments for the self-test and the conformance tests.
struct Sample {
  std::string name;
  Values arguments;
  bool is_small = true;  ///< Small enough for a simulator.
  /// Two real results agree if they differ by at most the absolute tolerance plus the relative one
  /// times the expected value; in an array, times its largest. Without either, they must have the
  /// same bits. Whole numbers, flags and text must always be equal.
  double relative_tolerance = 0;
  double absolute_tolerance = 0;
  /// Outputs that devices may rightly disagree on, such as text that spells out real numbers.
  std::vector<std::string> unchecked{};
  bool is_cpu_only = false;  ///< No device takes a part in it.
  /// If it needs an optional library or file: throws, saying what to install.
  void (*require)() = nullptr;
};

/// The name of the first output that differs by more than the sample allows, or that only one side
/// has. An Object cannot be compared, and so differs.
std::optional<std::string> first_difference(const Sample& sample, const Values& given,
                                            const Values& expected);

inline bool agree(const Sample& sample, const Values& given, const Values& expected) {
  return !first_difference(sample, given, expected);
}

/// Whether both hold the same names with the same bits.
inline bool identical(const Values& left, const Values& right) {
  return agree({}, left, right);
}

}  // namespace inspan
