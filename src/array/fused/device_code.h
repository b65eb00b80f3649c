#pragma once

#include <memory>
#include <string>
#include <vector>

#include "array/fused/kernel_form.h"

// A kernel in the dialect of prelude.cl. It is made of fixed words and counted names alone, and
// takes its numbers as arguments.
namespace inspan::lazy {

struct DeviceCode {
  std::string source;
  KernelForm form;
  /// The words of the table that the kernel takes, in order.
  std::vector<std::size_t> words;
  /// There are too many for a launch's arguments, so they are in a buffer.
  bool has_words_in_buffer = false;
};

/// Written once for all kernels that differ only in their tables.
std::shared_ptr<const DeviceCode> device_code(const Kernel& kernel);

}  // namespace inspan::lazy
