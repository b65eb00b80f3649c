// Lets the CPU compile the kernels' text with a vector where a device's thread has a number; see
// lanes.cl. Include it once for each SIMD target, inside that target's namespace.

#if HWY_TARGET <= HWY_AVX3
inline constexpr std::size_t LANES = 16;
#elif HWY_TARGET == HWY_AVX2
inline constexpr std::size_t LANES = 8;
#else
inline constexpr std::size_t LANES = 4;
#endif

using i32 = std::int32_t;
using u32 = std::uint32_t;
using i64 = std::int64_t;
using real = float __attribute__((vector_size(4 * LANES)));
using word = i32 __attribute__((vector_size(4 * LANES)));
using bits = u32 __attribute__((vector_size(4 * LANES)));

#ifndef FUNCTION
#define FUNCTION [[maybe_unused]] HWY_INLINE
#define GLOBAL
#define FRAGMENTS_AT_ONCE 8
#define UNROLLED _Pragma("GCC unroll 16")
#define WORD_OF(value) ((word)(value))
#define REAL_OF(value) ((real)(value))
#endif

// x86's maximum is this very choice, but GCC would compare and blend, which takes longer.
FUNCTION real larger(real one, real other) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_SSE4
  using Vector = hwy::HWY_NAMESPACE::Vec<hwy::HWY_NAMESPACE::ScalableTag<float>>;
  return Max(Vector{one}, Vector{other}).raw;
#else
  return one > other ? one : other;
#endif
}

FUNCTION real smaller(real one, real other) {
  return one < other ? one : other;
}

FUNCTION real square_root(real value) {
  for (u32 lane = 0; lane < LANES; ++lane) value[lane] = __builtin_sqrtf(value[lane]);
  return value;
}

FUNCTION bool any_lane(word mask) {
  const hwy::HWY_NAMESPACE::CappedTag<i32, LANES> d;
  for (std::size_t first = 0; first < LANES; first += Lanes(d)) {
    if (!AllTrue(d, Eq(LoadU(d, reinterpret_cast<const i32*>(&mask) + first), Zero(d))))
      return true;
  }
  return false;
}
