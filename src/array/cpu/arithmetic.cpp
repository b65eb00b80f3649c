// Plain loops, which the compiler vectorises for each of Highway's targets.

#include <algorithm>
#include <bit>
#include <cmath>

#include "array/cpu/block.h"
#include "core/fail.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "array/cpu/arithmetic.cpp"
#include "array/cpu/without_sse4.h"
// The targets must be chosen first.
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace inspan::lazy::HWY_NAMESPACE {
namespace {

template <class T>
constexpr bool kIsFloat = std::is_floating_point_v<T>;

/// Integers wrap round, which C++ only allows the unsigned ones.
template <class T>
using Wrapping =
    std::conditional_t<kIsFloat<T>, T,
                       std::conditional_t<sizeof(T) == 8, std::uint64_t, std::uint32_t>>;

template <class T>
HWY_INLINE Wrapping<T> wrapping(T x) {
  return static_cast<Wrapping<T>>(+x);  // An int8 is a number here, and keeps its sign.
}

template <class T>
HWY_INLINE T quotient(T x, T y) {
  if constexpr (sizeof(T) == 8) {
    if (y == 0) return 0;
    return std::is_signed_v<T> && y == static_cast<T>(-1)
               ? static_cast<T>(-static_cast<std::uint64_t>(x))
               : x / y;
  } else {  // Exact, and there is a vector instruction for it.
    using Real = std::conditional_t<sizeof(T) == 4, double, float>;
    return y == 0 ? T{0} : convert<T>(static_cast<Real>(x) / static_cast<Real>(y));
  }
}

template <class T>
HWY_INLINE T int_power(T x, T exponent) {
  Wrapping<T> result = 1;
  for (auto base = wrapping(x); exponent > 0; exponent >>= 1, base *= base) {
    if ((exponent & 1) != 0) result *= base;
  }
  return static_cast<T>(result);
}

template <Op kOp, class T>
HWY_INLINE auto apply(T x, [[maybe_unused]] T y) {
  [[maybe_unused]] const auto u = wrapping(x);
  [[maybe_unused]] const auto v = wrapping(y);
  [[maybe_unused]] constexpr unsigned kBits = 8 * sizeof(T);
  // clang-format off
  if constexpr (kOp == Op::negative) return static_cast<T>(-u);
  if constexpr (kOp == Op::absolute && kIsFloat<T>) return std::fabs(x);
  if constexpr (kOp == Op::absolute && !kIsFloat<T>) return static_cast<T>(x > 0 ? u : -u);
  if constexpr (kOp == Op::add) return static_cast<T>(u + v);
  if constexpr (kOp == Op::subtract) return static_cast<T>(u - v);
  if constexpr (kOp == Op::multiply) return static_cast<T>(u * v);
  if constexpr (kOp == Op::divide) return x / y;
  if constexpr (kOp == Op::minimum) return is_nan(x) | (x < y) ? x : y;
  if constexpr (kOp == Op::maximum) return is_nan(x) | (x > y) ? x : y;
  if constexpr (kOp == Op::bit_and) return static_cast<T>(x & y);
  if constexpr (kOp == Op::bit_or) return static_cast<T>(x | y);
  if constexpr (kOp == Op::bit_xor) return static_cast<T>(x ^ y);
  if constexpr (kOp == Op::shift_left) return static_cast<T>(v < kBits ? u << (v % kBits) : 0);
  if constexpr (kOp == Op::shift_right && std::is_unsigned_v<T>) return static_cast<T>(v < kBits ? u >> (v % kBits) : 0);
  if constexpr (kOp == Op::shift_right && std::is_signed_v<T>) return static_cast<T>(x >> (v < kBits ? v : kBits - 1));
  if constexpr (kOp == Op::equal) return static_cast<std::uint8_t>(x == y);
  if constexpr (kOp == Op::not_equal) return static_cast<std::uint8_t>(x != y);
  if constexpr (kOp == Op::less) return static_cast<std::uint8_t>(x < y);
  if constexpr (kOp == Op::less_equal) return static_cast<std::uint8_t>(x <= y);
  if constexpr (kOp == Op::sqrt) return std::sqrt(x);
  if constexpr (kOp == Op::floor) return std::floor(x);
  if constexpr (kOp == Op::ceil) return std::ceil(x);
  if constexpr (kOp == Op::trunc) return std::trunc(x);
  if constexpr (kOp == Op::rint) return std::nearbyint(x);
  if constexpr (kOp == Op::copysign) return std::copysign(x, y);
  if constexpr (kOp == Op::quotient) return quotient(x, y);
  if constexpr (kOp == Op::int_power) return int_power(x, y);
  // clang-format on
}

template <class T>
HWY_INLINE const T* operand(const Block& block, std::size_t which) {
  return static_cast<const T*>(block.operands[which]);
}

/// No result shares memory with an operand.
template <class Element>
HWY_INLINE void fill(const Block& block, const Element& element) {
  auto* HWY_RESTRICT result = static_cast<decltype(element(0))*>(block.result);
  const std::size_t count = block.count / kBlockPadding * kBlockPadding;  // Tells the compiler.
#pragma GCC ivdep
  for (std::size_t at = 0; at < count; ++at) result[at] = element(at);
}

/// A unary instruction has its operand twice.
template <Op kOp, class T>
void each(const Block& block) {
  fill(block, [x = operand<T>(block, 0), y = operand<T>(block, 1)](std::size_t at)
                  HWY_ATTR { return apply<kOp, T>(x[at], y[at]); });
}

#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
/// Of 64 bits, whose division has no vector instruction. That of float64 is exact for the integers
/// below 2^51, which a bias moves into its last bits.
template <class T>
void wide_quotient(const Block& block) {
  namespace hn = hwy::HWY_NAMESPACE;
  const hn::ScalableTag<std::int64_t> d;
  const hn::ScalableTag<double> reals;
  const auto* dividends = operand<std::int64_t>(block, 0);
  const auto* divisors = operand<std::int64_t>(block, 1);
  auto* results = static_cast<std::int64_t*>(block.result);
  const auto bias = hn::Set(reals, 0x1.8p52);
  const auto as_real = [&](auto whole) HWY_ATTR {
    return hn::Sub(hn::BitCast(reals, hn::Add(whole, hn::BitCast(d, bias))), bias);
  };
  const auto below = hn::Set(d, std::is_signed_v<T> ? std::int64_t{1} << 50 : 0);
  auto bits = hn::Zero(d);
  for (std::size_t at = 0, count = block.count; at < count; at += hn::Lanes(d)) {
    const auto x = hn::LoadU(d, dividends + at);
    const auto y = hn::LoadU(d, divisors + at);
    bits = hn::Or(bits, hn::Or(hn::Add(x, below), hn::Add(y, below)));
    const auto biased = hn::Add(hn::Trunc(hn::Div(as_real(x), as_real(y))), bias);
    const auto whole = hn::Sub(hn::BitCast(d, biased), hn::BitCast(d, bias));
    hn::StoreU(hn::IfThenZeroElse(hn::Eq(y, hn::Zero(d)), whole), d, results + at);
  }
  if (!hn::AllTrue(d, hn::Eq(hn::ShiftRight<51>(bits), hn::Zero(d)))) each<Op::quotient, T>(block);
}
#endif

template <class To, class From>
void cast(const Block& block) {
  fill(block,
       [x = operand<From>(block, 0)](std::size_t at) HWY_ATTR { return convert<To>(x[at]); });
}

template <class T>
void truth(const Block& block) {
  fill(block, [x = operand<T>(block, 0)](std::size_t at)
                  HWY_ATTR { return static_cast<std::uint8_t>(x[at] != 0); });
}

template <class T>
void choose(const Block& block) {
  fill(block, [mask = operand<std::uint8_t>(block, 0), x = operand<T>(block, 1),
               y = operand<T>(block, 2)](std::size_t at) HWY_ATTR {
    const T when_true = x[at];
    const T when_false = y[at];
    return mask[at] != 0 ? when_true : when_false;
  });
}

template <class T>
void join_parts(const Block& block) {
  const T* HWY_RESTRICT real = operand<T>(block, 0);
  const T* HWY_RESTRICT imag = operand<T>(block, 1);
  T* HWY_RESTRICT pairs = static_cast<T*>(block.result);
  for (std::size_t at = 0; at < block.count / kBlockPadding * kBlockPadding; ++at) {
    pairs[2 * at] = real[at];
    pairs[2 * at + 1] = imag[at];
  }
}

template <class T, std::size_t kPart>
void take_part(const Block& block) {
  const hwy::HWY_NAMESPACE::ScalableTag<T> d;
  const T* pairs = operand<T>(block, 0);
  for (std::size_t at = 0; at < block.count; at += Lanes(d)) {
#if HWY_TARGET == HWY_SCALAR
    const auto part = LoadU(d, pairs + 2 * at + kPart);
#else
    const auto low = LoadU(d, pairs + 2 * at);
    const auto high = LoadU(d, pairs + 2 * at + Lanes(d));
    const auto part = kPart == 0 ? ConcatEven(d, high, low) : ConcatOdd(d, high, low);
#endif
    StoreU(part, d, static_cast<T*>(block.result) + at);
  }
}

template <class T>
void fused_multiply_add(const Block& block) {
  fill(block, [x = operand<T>(block, 0), y = operand<T>(block, 1), z = operand<T>(block, 2)](
                  std::size_t at) HWY_ATTR { return std::fma(x[at], y[at], z[at]); });
}

template <class T>
void scale(const Block& block) {
  fill(block, [x = operand<T>(block, 0), exponent = operand<std::int32_t>(block, 1)](std::size_t at)
                  HWY_ATTR { return std::ldexp(x[at], exponent[at]); });
}

template <class T>
void gather(const Block& block) {
  // One by one: the processors' own gathers are no quicker, and on some far slower.
  const auto* index = operand<std::uint64_t>(block, 0);
  const auto* table = static_cast<const T*>(block.table);
  auto* result = static_cast<T*>(block.result);
  const std::uint64_t last = block.table_length - 1;
#pragma GCC unroll 8
  for (std::size_t at = 0, count = block.count; at < count; ++at)
    result[at] = table[std::min(index[at], last)];
}

/// All searches take each step together, so that their cache misses overlap.
template <class T, bool kIsRight>
void search(const Block& block) {
  const T* HWY_RESTRICT values = operand<T>(block, 0);
  const T* HWY_RESTRICT table = static_cast<const T*>(block.table);
  auto* HWY_RESTRICT found = static_cast<std::uint64_t*>(block.result);
  const std::size_t count = block.count;
  const auto passes = [](T entry, T value) HWY_ATTR {
    return kIsRight ? !sorts_before(value, entry) : sorts_before(entry, value);
  };
  // While the lowest and the highest value go the same way, so do all. Sorted values save most
  // steps.
  T lowest = values[0];
  T highest = values[0];
  unsigned nans = 0;
#pragma omp simd reduction(min : lowest) reduction(max : highest) reduction(| : nans)
  for (std::size_t at = 0; at < count; ++at) {
    lowest = values[at] < lowest ? values[at] : lowest;
    highest = values[at] > highest ? values[at] : highest;
    nans |= is_nan(values[at]) ? 1 : 0;
  }
  std::size_t left = block.table_length;
  std::size_t shared = 0;
  for (std::size_t jump = 0; nans == 0 && left > 0; left -= jump) {
    jump = std::max<std::size_t>(left / 2, 1);
    const T entry = table[shared + jump - 1];
    if (passes(entry, lowest) != passes(entry, highest)) break;
    shared += passes(entry, lowest) ? jump : 0;
  }
  std::fill_n(found, count, shared);
  while (left > 0) {
    const std::size_t jump = std::max<std::size_t>(left / 2, 1);
    for (std::size_t at = 0; at < count; ++at) {
      const T entry = table[found[at] + jump - 1];
      found[at] += jump & -static_cast<std::size_t>(passes(entry, values[at]));
    }
    left -= jump;
  }
}

#define INSPAN_CASE(name, T) \
  case Op::name:             \
    return each<Op::name, T>;

template <class T>
BlockFunction* arithmetic_for(Op op) {
  // Integers of one width share the loops that do not depend on the sign.
  using Word =
      typename std::conditional_t<kIsFloat<T>, std::type_identity<T>, std::make_unsigned<T>>::type;
  // clang-format off
  switch (op) {
    INSPAN_CASE(negative, Word) INSPAN_CASE(add, Word) INSPAN_CASE(subtract, Word)
    INSPAN_CASE(multiply, Word) INSPAN_CASE(equal, Word) INSPAN_CASE(not_equal, Word)
    INSPAN_CASE(minimum, T) INSPAN_CASE(maximum, T) INSPAN_CASE(less, T) INSPAN_CASE(less_equal, T)
    default: break;
  }
  if constexpr (std::is_signed_v<T>) {
    if (op == Op::absolute) return each<Op::absolute, T>;
  }
  if constexpr (is_basic(dtype_of<T>())) {
    if (op == Op::search_left) return search<T, false>;
    if (op == Op::search_right) return search<T, true>;
  }
  if constexpr (kIsFloat<T>) {
    switch (op) {
      INSPAN_CASE(divide, T) INSPAN_CASE(sqrt, T) INSPAN_CASE(copysign, T)
      INSPAN_CASE(floor, T) INSPAN_CASE(ceil, T) INSPAN_CASE(trunc, T) INSPAN_CASE(rint, T)
      case Op::fma: return fused_multiply_add<T>;
      case Op::ldexp: return scale<T>;
      case Op::complex: return join_parts<T>;
      case Op::real: return take_part<T, 0>;
      case Op::imag: return take_part<T, 1>;
      default: return nullptr;
    }
  } else {
#if HWY_TARGET == HWY_AVX2 || HWY_TARGET == HWY_AVX3
    if constexpr (sizeof(T) == 8) {
      if (op == Op::quotient) return wide_quotient<T>;
    }
#endif
    switch (op) {
      INSPAN_CASE(bit_and, Word) INSPAN_CASE(bit_or, Word) INSPAN_CASE(bit_xor, Word)
      INSPAN_CASE(shift_left, Word) INSPAN_CASE(shift_right, T) INSPAN_CASE(quotient, T)
      INSPAN_CASE(int_power, T)
      default: return nullptr;
    }
  }
  // clang-format on
}

#undef INSPAN_CASE

template <class From>
BlockFunction* cast_for(DType to) {
  if constexpr (is_basic(dtype_of<From>())) {
    if (to == DType::boolean) return truth<From>;
  }
  return visit_type(to, []<class To>(To) -> BlockFunction* {
    if constexpr (is_direct_cast(dtype_of<From>(), dtype_of<To>())) return cast<To, From>;
    return nullptr;
  });
}

BlockFunction* find_function(const Instruction& instruction) {
  const Op op = instruction.op;
  if (op == Op::where || op == Op::gather) {
    return visit_width(size_of(instruction.type), [&]<class T>(T) -> BlockFunction* {
      if constexpr (PlainNumber<T>) {
        if (op == Op::where) return choose<T>;
      }
      return gather<T>;
    });
  }
  return visit_type(real_type(instruction.operand_type), [&]<class T>(T) -> BlockFunction* {
    if (op == Op::cast) return cast_for<T>(instruction.type);
    if constexpr (PlainNumber<T>) return arithmetic_for<T>(op);
    return nullptr;
  });
}

}  // namespace
}  // namespace inspan::lazy::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace inspan::lazy {

BlockStep arithmetic_step(const Instruction& instruction, SimdTarget target) {
  if (instruction.op == Op::random_bits) return {threefry_function(target)};
  BlockFunction* function = INSPAN_SIMD_TABLE(find_function)[target](instruction);
  if (function == nullptr) {
    fail(ErrorCode::internal, "there is no {} of {}", name_of(instruction.op),
         name_of(instruction.operand_type));
  }
  return {function};
}

}  // namespace inspan::lazy
#endif
