// LANES threads share one part of a row's depth: a subgroup if the row is dense, and otherwise one,
// whose neighbours have the next rows.

#define LANES (LEFT_IS_TRANSPOSED ? 1 : SUBGROUP_SIZE)
#define PLUS(x, y) ((x) + (y))

KERNEL matvec(GLOBAL const Element* RESTRICT left, i64 left_origin,
              GLOBAL const Element* RESTRICT right, i64 right_origin, i64 right_batch,
              GLOBAL Element* RESTRICT output, i64 output_origin, i64 first, i64 count, i64 rows,
              i64 depth, i64 part, i64 parts) {
  const i64 team = ((i64)GROUP_ID * GROUP_SIZE + LOCAL_ID) / LANES;
  const i64 item = first + team % count;
  const i64 nearest = team / count * part;
  const u32 deep = team < count * parts ? (u32)LESSER(depth - nearest, part) : 0;
  const i64 step = LEFT_IS_TRANSPOSED ? rows : 1;
  const i64 left_at = item / rows * rows * depth + item % rows * (LEFT_IS_TRANSPOSED ? 1 : depth) +
                      nearest * step - left_origin;
  const i64 right_at = item / rows * right_batch + nearest - right_origin;
  Element sum = 0;
  const u32 turns = STEPS(LOCAL_ID % LANES, deep, LANES);
  UNROLLED_BY(8) for (u32 turn = 0; turn < turns; ++turn) {
    const i64 k = (i64)turn * LANES + LOCAL_ID % LANES;
    sum = fma(left[left_at + k * step], right[right_at + k], sum);
  }
#if !LEFT_IS_TRANSPOSED
  EXCHANGE_MEMORY(Element);
  SUBGROUP_REDUCE(Element, sum, PLUS, SUBGROUP_SIZE);
#endif
  if (deep > 0 && LOCAL_ID % LANES == 0) output[first + team - output_origin] = sum;
}
