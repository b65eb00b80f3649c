#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace inspan {

enum class SimdTarget : std::uint8_t { baseline, sse4, avx2, avx512 };

const char* name_of(SimdTarget target);

/// What this processor can run, from the baseline up.
std::vector<SimdTarget> supported_simd_targets();

/// The best supported target, or the one that INSPAN_SIMD names.
SimdTarget default_simd_target();

/// One function compiled for each target. Highway's own dispatch is not used: it is one setting
/// for the whole process, and loading libhwy 1.0 spends 7 ms calibrating a timer.
template <class Function>
struct SimdTable {
  std::array<Function*, 4> versions;  ///< Null where the one before serves the target too.

  Function* operator[](SimdTarget target) const {
    auto level = static_cast<std::size_t>(target);
    while (versions[level] == nullptr) --level;
    return versions[level];
  }
};

/// For the HWY_ONCE part of a file that Highway's foreach_target.h compiles.
#define INSPAN_SIMD_TABLE(function)                                                         \
  ::inspan::SimdTable<decltype(HWY_STATIC_DISPATCH(function))> {                            \
    {                                                                                       \
      &HWY_STATIC_DISPATCH(function), HWY_CHOOSE_SSE4(function), HWY_CHOOSE_AVX2(function), \
          HWY_CHOOSE_AVX3(function)                                                         \
    }                                                                                       \
  }

}  // namespace inspan
