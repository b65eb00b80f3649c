// A stable sort of each row's keys, which carry their first places along. It needs the type Sorted
// and `i64 key_of(Sorted)`. A slot makes RUN neighbouring elements of one row.
#define RUN 8

KERNEL sort_runs(GLOBAL const Sorted* RESTRICT values, i64 first, GLOBAL i64* RESTRICT keys,
                 GLOBAL i64* RESTRICT places, i64 rows, i64 length, i64 first_run) {
  const i64 runs = (length + RUN - 1) / RUN;
  for (u32 slot = LOCAL_ID; slot < 256; slot += GROUP_SIZE) {
    const i64 run = first_run + (i64)GROUP_ID * 256 + slot;
    const i64 row = run / runs * length;
    const i64 start = run % runs * RUN;
    for (i64 place = start; run < rows * runs && place < start + RUN && place < length; ++place) {
      const i64 key = key_of(values[first + row + place]);
      i64 at = row + place;
      for (; at > row + start && keys[at - 1] > key; --at) {
        keys[at] = keys[at - 1];
        places[at] = places[at - 1];
      }
      keys[at] = key;
      places[at] = place;
    }
  }
}

// Merges each pair of sorted stretches of `width`, a multiple of RUN.
KERNEL merge_pairs(GLOBAL const i64* RESTRICT keys, GLOBAL const i64* RESTRICT places,
                   GLOBAL i64* RESTRICT merged_keys, GLOBAL i64* RESTRICT merged_places, i64 rows,
                   i64 length, i64 width, i64 first_run) {
  const i64 runs = (length + RUN - 1) / RUN;
  for (u32 slot = LOCAL_ID; slot < 256; slot += GROUP_SIZE) {
    const i64 run = first_run + (i64)GROUP_ID * 256 + slot;
    if (run >= rows * runs) continue;
    const i64 row = run / runs * length;
    const i64 before = run % runs * RUN % (2 * width);
    const i64 start = row + run % runs * RUN - before;
    const i64 middle = start + width < row + length ? start + width : row + length;
    const i64 stop = middle + width < row + length ? middle + width : row + length;

    // How many of the elements before this run come from the left stretch.
    i64 low = before > stop - middle ? before - (stop - middle) : 0;
    i64 high = before < middle - start ? before : middle - start;
    while (low < high) {
      const i64 taken = (low + high) / 2;
      if (keys[start + taken] <= keys[middle + before - taken - 1]) {
        low = taken + 1;
      } else {
        high = taken;
      }
    }
    i64 left = start + low;
    i64 right = middle + before - low;
    for (i64 at = start + before; at < start + before + RUN && at < stop; ++at) {
      const i64 next =
          right == stop || (left < middle && keys[left] <= keys[right]) ? left++ : right++;
      merged_keys[at] = keys[next];
      merged_places[at] = places[next];
    }
  }
}
