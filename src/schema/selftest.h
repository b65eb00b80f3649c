#pragma once

#include <functional>
#include <string>
#include <vector>

namespace inspan {

class Engine;
struct Operation;

/// One sample of one operation on one device, held against the CPU's plainest SIMD target.
struct SelftestRow {
  std::string device;
  std::string operation;
  std::string sample;
  double seconds = 0;      ///< The best of the warm runs.
  double cpu_seconds = 0;  ///< The same for the tuned CPU path.
  std::string failure;     ///< Empty if it passed.
  std::string skipped{};   ///< Why it was not run, if so.
};

struct SelftestOptions {
  std::string devices = "auto";  ///< Here "auto" means every one.
  bool small_samples_only = false;
  int threads = 0;
  Engine* engine = nullptr;
};

/// Reports each row as it is ready. "cpu" stands for each SIMD target of the processor.
void selftest(const std::vector<const Operation*>& operations, const SelftestOptions& options,
              const std::function<void(const SelftestRow&)>& report);

}  // namespace inspan
