// For folds whose order matters: the indices are sorted, and then each element of the output folds
// its values in.

KERNEL key_rows(GLOBAL const i64* RESTRICT indices, GLOBAL i32* RESTRICT keys, i64 rows, i64 count,
                i64 first_group) {
  const i64 at = (first_group + GROUP_ID) * GROUP_SIZE + LOCAL_ID;
  if (at < count) keys[at] = (i32)LESSER((u64)indices[at], (u64)rows);
}

FUNCTION u32 keys_below(GLOBAL const i32* keys, u32 count, i64 row) {
  u32 low = 0;
  for (u32 high = count; low < high;) {
    const u32 middle = low + (high - low) / 2;
    if (keys[middle] < row) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

// A launch folds in up to `steps` values after the `done` that each has had. If a row has more,
// `longest` tells of it.
KERNEL fold_rows(GLOBAL const Total* RESTRICT base, GLOBAL const Total* RESTRICT values,
                 GLOBAL const i32* RESTRICT keys, GLOBAL const u32* RESTRICT places,
                 GLOBAL Total* RESTRICT output, GLOBAL u32* longest, i64 rows, i64 count, i64 width,
                 i64 done, i64 steps, i64 first_group) {
  const i64 at = (first_group + GROUP_ID) * GROUP_SIZE + LOCAL_ID;
  if (at >= rows * width) return;
  const u32 begin = keys_below(keys, (u32)count, at / width);
  const u32 own = keys_below(keys, (u32)count, at / width + 1) - begin;
  if (own > done + steps) ATOMIC_MAX(longest, own);
  Total total = done == 0 ? base[at] : output[at];
  GLOBAL const Total* column = values + at % width;
  const u32 stop = (u32)LESSER((i64)own, done + steps);
  UNROLLED_BY(8) for (u32 next = (u32)done; next < stop; ++next) {
    total = fold(total, column[places[begin + next] * width]);
  }
  output[at] = total;
}
