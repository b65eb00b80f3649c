#include "core/system/simd.h"

#include "core/fail.h"
#include "core/text.h"

namespace inspan {
namespace {

/// The features are those that Highway compiles each target with.
SimdTarget best_target() {
#ifdef __x86_64__
  if (!__builtin_cpu_supports("sse4.2") || !__builtin_cpu_supports("pclmul") ||
      !__builtin_cpu_supports("aes")) {
    return SimdTarget::baseline;
  }
  if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("bmi") ||
      !__builtin_cpu_supports("bmi2") || !__builtin_cpu_supports("fma")) {
    return SimdTarget::sse4;
  }
  if (!__builtin_cpu_supports("avx512f") || !__builtin_cpu_supports("avx512vl") ||
      !__builtin_cpu_supports("avx512dq") || !__builtin_cpu_supports("avx512bw")) {
    return SimdTarget::avx2;
  }
  return SimdTarget::avx512;
#else
  return SimdTarget::baseline;
#endif
}

}  // namespace

const char* name_of(SimdTarget target) {
  constexpr std::array kNames = {"baseline", "sse4", "avx2", "avx512"};
  return kNames.at(static_cast<std::size_t>(target));
}

std::vector<SimdTarget> supported_simd_targets() {
  std::vector<SimdTarget> targets;
  for (int level = 0; level <= static_cast<int>(best_target()); ++level) {
    targets.push_back(static_cast<SimdTarget>(level));
  }
  return targets;
}

SimdTarget default_simd_target() {
  const auto setting = environment("INSPAN_SIMD");
  if (!setting) return best_target();
  std::vector<std::string> names;
  for (const SimdTarget target : supported_simd_targets()) {
    if (lower_case(*setting) == name_of(target)) return target;
    names.emplace_back(name_of(target));
  }
  fail(ErrorCode::invalid_argument, "INSPAN_SIMD is {}, but this processor offers {}",
       quote(*setting), join(names, ", "));
}

}  // namespace inspan
