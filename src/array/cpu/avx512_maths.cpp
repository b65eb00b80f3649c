#include "array/cpu/avx512_maths.h"

#ifdef __x86_64__

#include <immintrin.h>

#include <array>
#include <cmath>
#include <limits>

#define INSPAN_AVX512 [[gnu::target("avx512f,avx512dq")]]
#define INSPAN_INLINE_AVX512 INSPAN_AVX512 [[gnu::always_inline]] inline

// NOLINTBEGIN(portability-simd-intrinsics): Highway 1.0 has neither their tables nor their scaling.
namespace inspan::lazy {
namespace {

using Doubles = __m512d;

// The high part has few enough bits for a product with any exponent to be exact.
constexpr double kLn2High = 0x1.62e42fefap-1;
constexpr double kLn2Low = 0x1.cf79abc9e3b39p-40;

/// Sixteen numbers, each as a sum of two.
struct SplitTable {
  alignas(64) std::array<double, 16> high{};
  alignas(64) std::array<double, 16> low{};

  void set(std::size_t at, long double value, double upper) {
    high[at] = upper;
    low[at] = static_cast<double>(value - upper);
  }
};

struct MathsTables {
  MathsTables() {
    for (std::size_t at = 0; at < 16; ++at) {
      const long double power = std::exp2(static_cast<long double>(at) / 16);
      powers.set(at, power, static_cast<double>(power));
      reciprocals[at] = 16.0 / static_cast<double>(at < 12 ? at + 16 : at);
      const long double logarithm = -std::log(static_cast<long double>(reciprocals[at]));
      logarithms.set(at, logarithm,
                     static_cast<double>(std::round(logarithm * 0x1p36L) * 0x1p-36L));
    }
  }

  SplitTable powers;  ///< Of 2, by sixteenths.
  /// For the sixteenths from 12 to 24, by their last four bits.
  alignas(64) std::array<double, 16> reciprocals{};
  SplitTable logarithms;
};

INSPAN_INLINE_AVX512 Doubles all(double value) {
  return _mm512_set1_pd(value);
}

INSPAN_INLINE_AVX512 Doubles mul_add(Doubles x, Doubles y, Doubles z) {
  return _mm512_fmadd_pd(x, y, z);
}

/// By the last four bits of each place.
INSPAN_INLINE_AVX512 Doubles look_up(const std::array<double, 16>& table, Doubles places) {
  return _mm512_permutex2var_pd(_mm512_load_pd(table.data()), _mm512_castpd_si512(places),
                                _mm512_load_pd(&table[8]));
}

/// The sum of term(k) x^(k - kFirst), for k up to kLast.
template <int kFirst, int kLast, class Term>
INSPAN_INLINE_AVX512 Doubles series(Doubles x, Term term) {
  Doubles sum = all(term(kLast));
#pragma GCC unroll 16
  for (int power = kLast - 1; power >= kFirst; --power) sum = mul_add(sum, x, all(term(power)));
  return sum;
}

constexpr auto kOfExp = [](int power) {
  constexpr std::array kFactorials = {1, 1, 2, 6, 24, 120, 720, 5040};
  return 1.0 / kFactorials[static_cast<std::size_t>(power)];
};
constexpr auto kOfLog = [](int power) { return (power % 2 == 0 ? -1.0 : 1.0) / power; };

/// Adding it rounds to sixteenths, and leaves their count in the last bits.
constexpr double kSixteenths = 0x1.8p48;
constexpr double kBeyondAnyPower = 1100;

/// exp(x + low) is 2^floor(twos) * powers[places] * (1 + rest).
struct SplitPower {
  Doubles twos;
  Doubles places;
  Doubles rest;
};

INSPAN_INLINE_AVX512 SplitPower split_power(Doubles x, Doubles low) {
  const Doubles places = mul_add(x, all(1 / (kLn2High + kLn2Low)), all(kSixteenths));
  const Doubles twos = places - all(kSixteenths);
  const Doubles r = mul_add(twos, all(-kLn2High), x) + mul_add(twos, all(-kLn2Low), low);
  return {twos, places, mul_add(r * r, series<2, 7>(r, kOfExp), r)};
}

INSPAN_INLINE_AVX512 Doubles joined(const MathsTables& tables, const SplitPower& power) {
  const Doubles base = look_up(tables.powers.high, power.places);
  return _mm512_scalef_pd(mul_add(base, power.rest, base), power.twos);
}

/// |x| is 2^twos * mantissa, which is nearest to the sixteenth of `places`.
struct SplitNumber {
  Doubles twos;
  Doubles mantissa;
  Doubles places;
};

INSPAN_INLINE_AVX512 SplitNumber split_number(Doubles x) {
  const Doubles mantissa = _mm512_getmant_pd(x, _MM_MANT_NORM_p75_1p5, _MM_MANT_SIGN_zero);
  return {_mm512_getexp_pd(x) - _mm512_getexp_pd(mantissa), mantissa, mantissa + all(kSixteenths)};
}

/// With the C library's power in the lanes that are not `regular`.
INSPAN_AVX512 [[gnu::noinline]] Doubles mended(Doubles result, __mmask8 regular, Doubles x,
                                               Doubles y) {
  for (int lane = 0; lane < 8; ++lane) {
    if ((regular >> lane & 1) == 0) result[lane] = std::pow(x[lane], y[lane]);
  }
  return result;
}

// min and max give their second operand if either is NaN.

INSPAN_INLINE_AVX512 Doubles vector_exp(const MathsTables& tables, Doubles x, Doubles /*y*/) {
  return joined(tables, split_power(_mm512_max_pd(all(-kBeyondAnyPower),
                                                  _mm512_min_pd(all(kBeyondAnyPower), x)),
                                    all(0)));
}

INSPAN_INLINE_AVX512 Doubles vector_tanh(const MathsTables& tables, Doubles x, Doubles /*y*/) {
  const Doubles size = _mm512_min_pd(all(20), _mm512_abs_pd(x));
  const auto [twos, places, rest] = split_power(size + size, all(0));
  const Doubles high = _mm512_scalef_pd(look_up(tables.powers.high, places), twos);
  const Doubles low = _mm512_scalef_pd(look_up(tables.powers.low, places), twos);
  const Doubles less_one = (high - all(1)) + mul_add(high, rest, low);
  return _mm512_or_pd(less_one / (less_one + all(2)), _mm512_and_pd(x, all(-0.0)));
}

INSPAN_INLINE_AVX512 Doubles vector_log(const MathsTables& tables, Doubles x, Doubles /*y*/) {
  const auto [twos, mantissa, places] = split_number(x);
  const Doubles r = mul_add(mantissa, look_up(tables.reciprocals, places), all(-1));
  const Doubles high = mul_add(twos, all(kLn2High), look_up(tables.logarithms.high, places));
  const Doubles low = mul_add(twos, all(kLn2Low), look_up(tables.logarithms.low, places));
  const Doubles result = (high + r) + mul_add(r * r, series<2, 11>(r, kOfLog), low);
  return _mm512_mask_mov_pd(result, _mm512_cmp_pd_mask(x, all(0), _CMP_LT_OQ),
                            all(std::numeric_limits<double>::quiet_NaN()));
}

/// The logarithm is a sum of two numbers, as the exponent may magnify its error 745 times.
INSPAN_INLINE_AVX512 Doubles vector_pow(const MathsTables& tables, Doubles x, Doubles y) {
  const auto [twos, mantissa, places] = split_number(x);
  const Doubles reciprocal = look_up(tables.reciprocals, places);
  const Doubles product = mantissa * reciprocal;
  const Doubles r = product - all(1);
  const Doubles r_low = mul_add(mantissa, reciprocal, -product);
  const Doubles whole = mul_add(twos, all(kLn2High), look_up(tables.logarithms.high, places));
  const Doubles first = whole + r;
  const Doubles square = r * r;
  const Doubles second = mul_add(square, all(-0.5), first);
  Doubles rest = mul_add(twos, all(kLn2Low), look_up(tables.logarithms.low, places));
  rest += ((whole - first) + r) + mul_add(square, all(-0.5), first - second);
  rest += mul_add(mul_add(r, r, -square), all(-0.5), mul_add(r_low, square - r, r_low));
  rest = mul_add(square * r, series<3, 13>(r, kOfLog), rest);
  const Doubles high = second + rest;
  const Doubles scaled = y * high;
  const Doubles scaled_low = mul_add(y, (second - high) + rest, mul_add(y, high, -scaled));
  Doubles result = joined(tables, split_power(scaled, scaled_low));

  __mmask8 regular = _mm512_cmp_pd_mask(_mm512_abs_pd(scaled), all(kBeyondAnyPower), _CMP_LT_OQ);
  if (const __mmask8 negative = _mm512_cmp_pd_mask(x, all(0), _CMP_LT_OQ)) {
    const Doubles half = y * all(0.5);
    const __mmask8 not_even =
        _mm512_mask_cmp_pd_mask(negative, half, _mm512_roundscale_pd(half, 0), _CMP_NEQ_UQ);
    result = _mm512_mask_xor_pd(result, not_even, result, all(-0.0));
    regular = _kandn_mask8(
        _mm512_mask_cmp_pd_mask(negative, y, _mm512_roundscale_pd(y, 0), _CMP_NEQ_UQ), regular);
  }
  return regular == 0xFF ? result : mended(result, regular, x, y);
}

template <Doubles (*kFunction)(const MathsTables&, Doubles, Doubles)>
INSPAN_AVX512 void over_block(const Block& block) {
  static const MathsTables shared;
  const MathsTables tables =
      shared;  // So that no result may overlap it, and it stays in registers.
  const auto* x = static_cast<const double*>(block.operands[0]);
  const auto* y = static_cast<const double*>(block.operands[1]);
  auto* result = static_cast<double*>(block.result);
  for (std::size_t at = 0, count = block.count; at < count; at += 8)
    _mm512_storeu_pd(result + at,
                     kFunction(tables, _mm512_loadu_pd(x + at), _mm512_loadu_pd(y + at)));
}

}  // namespace

BlockFunction* avx512_function(const Instruction& instruction) {
  if (instruction.type != DType::float64) return nullptr;
  if (instruction.op == Op::exp) return over_block<vector_exp>;
  if (instruction.op == Op::log) return over_block<vector_log>;
  if (instruction.op == Op::tanh) return over_block<vector_tanh>;
  return instruction.op == Op::pow ? over_block<vector_pow> : nullptr;
}

}  // namespace inspan::lazy
// NOLINTEND(portability-simd-intrinsics)

#undef INSPAN_INLINE_AVX512
#undef INSPAN_AVX512

#else

inspan::lazy::BlockFunction* inspan::lazy::avx512_function(const Instruction& /*instruction*/) {
  return nullptr;
}

#endif
