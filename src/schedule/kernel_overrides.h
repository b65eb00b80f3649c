#pragma once

#include <cstddef>
#include <map>
#include <string>

#include "device/device.h"

namespace inspan {

/// Variants of kernels from the folder INSPAN_KERNEL_DIR, for tuning without a rebuild. NAME.cl
/// takes the place of the entry point NAME, and NAME.threads holds the size of its groups.
class KernelOverrides {
 public:
  KernelOverrides();

  [[nodiscard]] std::string text_of(const KernelSource& source) const;
  void resize(Launch& launch) const;
  /// As text, since a kernel that was checked in groups of one size is not trusted in others.
  [[nodiscard]] std::string group_sizes() const;

 private:
  std::map<std::string, std::string> texts_;
  std::map<std::string, std::size_t> group_sizes_;
};

}  // namespace inspan
