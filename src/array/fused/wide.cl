// The float64 that sums of float32 are carried in. A device without that type gets the same bits
// from integers.
#if defined(__CUDACC__) || defined(cl_khr_fp64)

#define wide_add(x, y) ((x) + (y))
#define wide_divide(x, y) ((x) / (y))
#define wide_of_count(count) (double)(count)
#define widened(x) (double)(x)
#define narrowed(x) (float)(x)

#else

#define double u64
#undef F64_OF_BITS
#define F64_OF_BITS(bits) (u64)(bits)
#define WIDE_SIGN ((u64)1 << 63)
#define WIDE_INFINITY ((u64)0x7FF << 52)
#define WIDE_NAN ((u64)0xFFF << 51)

// The bits of digits x 2^power, to the nearest and ties to even. `digits` is below 2^63.
FUNCTION u64 nearest(u64 digits, i32 power, i32 fraction_bits, i32 bias) {
  if (digits == 0) return 0;
  const i32 gap = (i32)clz(digits) - 1;
  const i32 exponent = power + 62 - gap + bias;
  if (exponent > 2 * bias) return (u64)(2 * bias + 1) << fraction_bits;
  const i32 dropped = 62 - fraction_bits + (exponent < 1 ? 1 - exponent : 0);
  if (dropped > 63) return 0;
  const u64 kept = digits << gap >> dropped;
  const u64 rest = digits << gap << (64 - dropped);
  return ((u64)(exponent < 1 ? 0 : exponent - 1) << fraction_bits) + kept +
         (rest > WIDE_SIGN || (rest == WIDE_SIGN && (kept & 1)) ? 1 : 0);
}

// Of a finite magnitude, which is digits_of x 2^power_of. Nine bits are spare below.
FUNCTION u64 digits_of(u64 size) {
  return (size << 12 >> 12 | (size >> 52 != 0 ? (u64)1 << 52 : 0)) << 9;
}

FUNCTION i32 power_of(u64 size) {
  return (size >> 52 != 0 ? (i32)(size >> 52) : 1) - 1084;
}

FUNCTION u64 wide_add(u64 x, u64 y) {
  const u64 larger = x << 1 >= y << 1 ? x : y;
  const u64 high = larger & ~WIDE_SIGN;
  const u64 low = (x ^ y ^ larger) & ~WIDE_SIGN;
  const bool cancels = (x ^ y) >> 63 != 0;
  if (high >= WIDE_INFINITY)
    return high > WIDE_INFINITY || (cancels && low == high) ? WIDE_NAN : larger;
  const i32 apart = power_of(high) - power_of(low);
  const i32 gap = apart < 63 ? apart : 63;
  const u64 moved = digits_of(low) >> gap;
  const u64 part = moved | (moved << gap != digits_of(low) ? 1 : 0);
  const u64 sum = cancels ? digits_of(high) - part : digits_of(high) + part;
  return ((sum == 0 ? x & y : larger) & WIDE_SIGN) | nearest(sum, power_of(high), 52, 1023);
}

FUNCTION u64 wide_divide(u64 x, u64 y) {
  const u64 sign = (x ^ y) & WIDE_SIGN;
  const u64 top = x & ~WIDE_SIGN;
  const u64 bottom = y & ~WIDE_SIGN;
  if (top > WIDE_INFINITY || bottom > WIDE_INFINITY ||
      (top == bottom && (top == 0 || top == WIDE_INFINITY)))
    return WIDE_NAN;
  if (top == WIDE_INFINITY || bottom == 0) return sign | WIDE_INFINITY;
  if (top == 0 || bottom == WIDE_INFINITY) return sign;
  const i32 top_gap = (i32)clz(digits_of(top)) - 2;
  const i32 bottom_gap = (i32)clz(digits_of(bottom)) - 2;
  const u64 divisor = digits_of(bottom) << bottom_gap;
  u64 rest = digits_of(top) << top_gap;
  u64 digits = 0;
  for (i32 step = 0; step < 62; ++step) {
    digits = 2 * digits + (rest >= divisor ? 1 : 0);
    rest = 2 * (rest >= divisor ? rest - divisor : rest);
  }
  const i32 power = power_of(top) - top_gap - power_of(bottom) + bottom_gap - 61;
  return sign | nearest(digits | (rest != 0 ? 1 : 0), power, 52, 1023);
}

#define wide_of_count(count) nearest((u64)(count), 0, 52, 1023)

FUNCTION u64 widened(float x) {
  const u64 bits = (u32)BITS_OF_F32(x);
  const u64 sign = bits >> 31 << 63;
  const i32 exponent = (i32)(bits >> 23 & 255);
  const u64 fraction = bits & 0x7FFFFF;
  if (exponent == 255) return sign | (fraction != 0 ? WIDE_NAN : WIDE_INFINITY);
  return sign | nearest(exponent > 0 ? fraction | 0x800000 : fraction,
                        (exponent > 0 ? exponent : 1) - 150, 52, 1023);
}

FUNCTION float narrowed(u64 x) {
  const u64 size = x & ~WIDE_SIGN;
  const u64 bits =
      size > WIDE_INFINITY ? 0x7FC00000 : nearest(digits_of(size), power_of(size), 23, 127);
  return F32_OF_BITS((i32)(x >> 63 << 31 | bits));
}

#endif
