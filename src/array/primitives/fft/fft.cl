// Stockham's transform of rows, a pass over memory for each factor of their length. `sign` is that
// of the exponent. Other lengths go by Bluestein's convolution with a chirp, at a power of two.

typedef PACK_OF(Real, 2) Complex;

#define SLOT ((first_group + GROUP_ID) * GROUP_SIZE + LOCAL_ID)

FUNCTION void multiply(Complex* x, const Complex* y) {
  const Real real = x->at[0] * y->at[0] - x->at[1] * y->at[1];
  x->at[1] = x->at[0] * y->at[1] + x->at[1] * y->at[0];
  x->at[0] = real;
}

// By `part` of `whole` turns.
FUNCTION void set_turn(Complex* turn, u32 part, u32 whole, i64 sign) {
  const Real half_turns = (Real)(2 * (i32)(part > whole / 2 ? part - whole : part)) / (Real)whole;
  turn->at[0] = cospi(half_turns);
  turn->at[1] = sign < 0 ? -sinpi(half_turns) : sinpi(half_turns);
}

FUNCTION void apply_chirp(Complex* x, u32 place, i64 length, i64 sign) {
  Complex turn;
  set_turn(&turn, (u32)((u64)place * place % (u64)(2 * length)), (u32)(2 * length), sign);
  multiply(x, &turn);
}

// Makes whole complex rows of the lines that lie `inner` apart. A line has `given` elements of
// `parts` numbers, and if those are only a half, the rest are their conjugates. Rows that are
// padded get the chirp, and one more row, which has what they are to be convolved with.
KERNEL fft_join(GLOBAL const Real* input, i64 input_first, i64 parts, i64 given, i64 inner,
                GLOBAL Complex* RESTRICT joined, i64 joined_first, i64 rows, i64 length, i64 padded,
                i64 scale, i64 sign, i64 first_group) {
  const i64 row = SLOT / padded;
  const u32 place = (u32)(SLOT - row * padded);
  if (row >= rows + (padded > length)) return;
  Complex x = {{0, 0}};
  if (row == rows) {
    const u32 distance = LESSER(place, (u32)padded - place);
    x.at[0] = distance < length ? 1 / (Real)padded : 0;
    apply_chirp(&x, distance, length, -sign);
  } else if (place < length) {
    const bool is_given = place < given;
    const i64 at =
        (row / inner * given + (is_given ? place : length - place)) * inner + row % inner;
    x.at[0] = input[input_first + parts * at] * REAL_OF_BITS(scale);
    if (parts > 1) x.at[1] = input[input_first + 2 * at + 1] * REAL_OF_BITS(scale);
    if (!is_given) x.at[1] = -x.at[1];
    if (padded > length) apply_chirp(&x, place, length, sign);
  }
  joined[joined_first + SLOT] = x;
}

// Joins each eight transforms of length `done`. A thread makes eight results.
KERNEL fft_by_eight(GLOBAL const Complex* RESTRICT from, i64 from_first,
                    GLOBAL Complex* RESTRICT to, i64 to_first, i64 rows, i64 length, i64 done,
                    i64 sign, i64 first_group) {
  const u32 eighth = (u32)length / 8;
  const i64 row = SLOT / eighth;
  if (row >= rows) return;
  const u32 place = (u32)(SLOT - row * eighth);
  const u32 inside = place % (u32)done;
  Complex x[8];
  UNROLLED for (u32 at = 0; at < 8; ++at) x[at] =
      from[from_first + row * length + place + at * eighth];
  Complex turn;
  set_turn(&turn, inside, 8 * (u32)done, sign);
  Complex power = turn;
  UNROLLED for (u32 at = 1; at < 8; ++at) {
    multiply(&x[at], &power);
    multiply(&power, &turn);
  }

  // Three rounds of halving, which leave the results with their places' bits reversed.
  const Real way = sign < 0 ? -1 : 1;
  const Real root = sqrt((Real)0.5f);
  UNROLLED for (u32 step = 0; step < 12; ++step) {
    const u32 gap = 4 >> step / 4;
    const u32 low = step % 4 / gap * 2 * gap + step % gap;
    const u32 eighths = step % gap * (4 / gap);
    const Real real = x[low].at[0] - x[low + gap].at[0];
    const Real imaginary = x[low].at[1] - x[low + gap].at[1];
    x[low].at[0] += x[low + gap].at[0];
    x[low].at[1] += x[low + gap].at[1];
    const Real turned_real = -way * imaginary;
    const Real turned_imaginary = way * real;
    x[low + gap].at[0] = eighths == 0   ? real
                         : eighths == 2 ? turned_real
                                        : root * (turned_real + (eighths == 1 ? real : -real));
    x[low + gap].at[1] = eighths == 0 ? imaginary
                         : eighths == 2
                             ? turned_imaginary
                             : root * (turned_imaginary + (eighths == 1 ? imaginary : -imaginary));
  }
  GLOBAL Complex* results = to + to_first + row * length + 8 * (place - inside) + inside;
  UNROLLED for (u32 at = 0; at < 8; ++at) results[at * done] = x[at % 2 * 4 + (at & 2) + at / 4];
}

// The same for any small factor. A thread makes one result, by Horner's rule.
KERNEL fft_by_factor(GLOBAL const Complex* RESTRICT from, i64 from_first,
                     GLOBAL Complex* RESTRICT to, i64 to_first, i64 rows, i64 length, i64 done,
                     i64 sign, i64 factor, i64 first_group) {
  const i64 row = SLOT / length;
  if (row >= rows) return;
  const u32 place = (u32)(SLOT - row * length);
  const u32 joined = (u32)(done * factor);
  const u32 gap = (u32)length / (u32)factor;
  GLOBAL const Complex* terms =
      from + from_first + row * length + place / joined * (u32)done + place % (u32)done;
  Complex turn;
  set_turn(&turn, place % joined, joined, sign);
  Complex sum = terms[((u32)factor - 1) * gap];
  for (u32 at = (u32)factor - 1; at > 0; --at) {
    const Complex term = terms[(at - 1) * gap];
    multiply(&sum, &turn);
    sum.at[0] += term.at[0];
    sum.at[1] += term.at[1];
  }
  to[to_first + SLOT] = sum;
}

// Multiplies the rows by the one after them.
KERNEL fft_convolve(GLOBAL Complex* spectra, i64 rows, i64 padded, i64 first_group) {
  if (SLOT >= rows * padded) return;
  Complex x = spectra[SLOT];
  const Complex factor = spectra[rows * padded + (SLOT & (padded - 1))];
  multiply(&x, &factor);
  spectra[SLOT] = x;
}

// The reverse of fft_join: a line gets `wanted` elements of `parts` numbers.
KERNEL fft_take(GLOBAL const Complex* RESTRICT from, GLOBAL Real* RESTRICT output, i64 output_first,
                i64 parts, i64 wanted, i64 inner, i64 rows, i64 length, i64 padded, i64 sign,
                i64 first_group) {
  if (SLOT >= rows * wanted) return;
  const i64 across = SLOT / inner;
  const u32 place = (u32)(across % wanted);
  Complex x = from[(across / wanted * inner + SLOT % inner) * padded + place];
  if (padded > length) apply_chirp(&x, place, length, sign);
  output[output_first + parts * SLOT] = x.at[0];
  if (parts > 1) output[output_first + 2 * SLOT + 1] = x.at[1];
}
