#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "array/plan/kernel.h"

// A kernel in the dialect of prelude.cl. It is made of fixed words and counted names alone: every
// shape, stride and scalar is a word of a table, which a launch passes as arguments.
namespace inspan::lazy {

struct DeviceCode {
  std::string source;
  /// The words of the table that the kernel takes, in order.
  std::vector<std::size_t> words;
  /// There are too many for a launch's arguments, so they are in a buffer.
  bool has_words_in_buffer = false;
};

/// Written once for all kernels that differ only in their tables.
std::shared_ptr<const DeviceCode> device_code(const Kernel& kernel);

/// In elements: which is first in the input's buffer, and how many the whole input has.
struct InputExtent {
  std::int64_t origin = 0;
  std::int64_t length = 0;
  std::optional<Bits> number{};  ///< Given instead of a buffer.
};

SmallVector<std::int64_t, 128> argument_table(const Kernel& kernel,
                                              std::span<const InputExtent> inputs);

bool needs_float64(const Kernel& kernel);

}  // namespace inspan::lazy
