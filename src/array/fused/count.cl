// Several groups share a tile's counters, and each takes `part` of its values. A group counts in
// its own memory unless the bins are too many, with a set for each lane if they are few.

#define GROUP_BINS 4096u

KERNEL clear_counts(GLOBAL Output* output, i64 first, i64 count) {
  const i64 at = (i64)GROUP_ID * GROUP_SIZE + LOCAL_ID;
  if (at < count) output[first + at] = 0;
}

KERNEL count(GLOBAL Output* output, i64 origin, i64 first, i64 length, i64 tile, i64 part,
             i64 parts, i64 all_bins, INPUTS(RESTRICT)) {
  GROUP_MEMORY i32 tally[GROUP_BINS];
  const u32 bins = (u32)all_bins;
  const i64 item = (first + GROUP_ID) / parts;
  const i64 start = item * tile + (first + GROUP_ID) % parts * part;
  const Position stop = (Position)LESSER(LESSER(start + part, (item + 1) * tile), length);
  GLOBAL Output* counts = output + (item * bins - origin);
  const u32 sets =
      bins > GROUP_BINS ? 0 : LESSER(1u << (31 - LEADING_ZEROS(GROUP_BINS / bins)), 32u);
  for (u32 at = LOCAL_ID; at < sets * bins; at += GROUP_SIZE) tally[at] = 0;
  GROUP_BARRIER();
  for (Position at = (Position)start + LOCAL_ID; at < stop; at += 4 * GROUP_SIZE) {
    u32 found[4];
    UNROLLED_LOADS for (u32 turn = 0; turn < 4; ++turn) {
      found[turn] = at + turn * GROUP_SIZE < stop ? (u32)VALUE_AT(at + turn * GROUP_SIZE) : bins;
    }
    UNROLLED for (u32 turn = 0; turn < 4; ++turn) {
      if (found[turn] >= bins) continue;
      if (sets > 0) {
        ATOMIC_ADD(&tally[found[turn] * sets + (LOCAL_ID & (sets - 1))], 1);
      } else {
        ATOMIC_ADD(&counts[found[turn]], 1);
      }
    }
  }
  GROUP_BARRIER();
  for (u32 bin = LOCAL_ID; sets > 0 && bin < bins; bin += GROUP_SIZE) {
    i32 sum = 0;
    for (u32 set = 0; set < sets; ++set) sum += tally[bin * sets + ((set + bin) & (sets - 1))];
    if (sum != 0) ATOMIC_ADD(&counts[bin], sum);
  }
}
