// A slot takes one element of the output, and folds in the values for its row in their order.
KERNEL fold_rows(GLOBAL const Total* RESTRICT base, GLOBAL const Total* RESTRICT values,
                 GLOBAL const i64* RESTRICT keys, GLOBAL const i64* RESTRICT places,
                 GLOBAL Total* RESTRICT output, i64 rows, i64 count, i64 width) {
  for (u32 slot = LOCAL_ID; slot < 256; slot += GROUP_SIZE) {
    const i64 at = (i64)GROUP_ID * 256 + slot;
    const i64 row = at / width;
    if (row >= rows) continue;
    i64 next = 0;
    for (i64 high = count; next < high;) {
      const i64 middle = (next + high) / 2;
      if (keys[middle] < row) {
        next = middle + 1;
      } else {
        high = middle;
      }
    }
    Total total = base[at];
    for (; next < count && keys[next] == row; ++next) {
      total = fold(total, values[places[next] * width + at % width]);
    }
    output[at] = total;
  }
}
