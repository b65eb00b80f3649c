// A slot takes one element of the output, and folds in the values for its row in their order: up to
// `steps` of them where `from` is 0. A later launch goes on with the one row that may have more
// among the `steps` sorted keys that begin at `from`, and has a slot for each of its columns.
KERNEL fold_rows(GLOBAL const Total* RESTRICT base, GLOBAL const Total* RESTRICT values,
                 GLOBAL const i64* RESTRICT keys, GLOBAL const i64* RESTRICT places,
                 GLOBAL Total* RESTRICT output, i64 rows, i64 count, i64 width, i64 from, i64 steps,
                 i64 first_slot) {
  for (u32 slot = LOCAL_ID; slot < 256; slot += GROUP_SIZE) {
    const i64 own = first_slot + (i64)GROUP_ID * 256 + slot;
    const i64 row = from == 0 ? own / width : keys[from];
    if (row < 0 || row >= rows || (from > 0 && own >= width)) continue;
    const i64 at = row * width + own % width;
    i64 next = 0;
    for (i64 high = count; next < high;) {
      const i64 middle = (next + high) / 2;
      if (keys[middle] < row) {
        next = middle + 1;
      } else {
        high = middle;
      }
    }
    const i64 stop = (from == 0 ? next : from) + steps;
    if (from > 0) next = next + steps > from ? next + steps : from;
    Total total = from == 0 ? base[at] : output[at];
    for (; next < stop && next < count && keys[next] == row; ++next) {
      total = fold(total, values[places[next] * width + own % width]);
    }
    output[at] = total;
  }
}
