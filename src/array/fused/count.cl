// A group takes one tile, and has counters of its own.
KERNEL count(GLOBAL Output* output, i64 origin, i64 first, i64 unused_count, i64 length,
             i64 unused_inner, i64 tile, i64 bins, INPUTS(RESTRICT)) {
  const i64 item = first + GROUP_ID;
  GLOBAL Output* counts = output + (item * bins - origin);
  for (i64 bin = LOCAL_ID; bin < bins; bin += GROUP_SIZE) counts[bin] = 0;
  GROUP_BARRIER();
  const i64 stop = (item + 1) * tile < length ? (item + 1) * tile : length;
  for (i64 at = item * tile + LOCAL_ID; at < stop; at += GROUP_SIZE) {
    const i32 bin = VALUE_AT(at);
    if (bin >= 0 && bin < bins) ATOMIC_ADD(counts + bin, 1);
  }
}
