// A bitonic sort in group memory of as many rows as fit, each padded to 2^bits. Places settle ties,
// which makes it stable.

#define SLOTS 2048u

KERNEL sort_short_rows(GLOBAL const Sorted* RESTRICT values, i64 first,
                       GLOBAL Output* RESTRICT output, i64 output_first, i64 rows, i64 length,
                       i64 bits, i64 first_group) {
  GROUP_MEMORY Key keys[SLOTS];
  GROUP_MEMORY unsigned short places[SLOTS];
  const u32 padded = 1u << (u32)bits;
  const i64 top = (first_group + GROUP_ID) * (SLOTS / padded);
  const u32 used = (u32)LESSER((rows - top) * padded, (i64)SLOTS);
  for (u32 at = LOCAL_ID; at < used; at += GROUP_SIZE) {
    const u32 place = at & (padded - 1);
    const i64 row = (top + (at >> (u32)bits)) * length;
    keys[at] = place < length ? key_of(values[first + row + place]) : ~(Key)0;
    places[at] = (unsigned short)place;
  }
  GROUP_BARRIER();
  for (u32 size = 2, gap = 1; size <= padded; gap = gap > 1 ? gap / 2 : (size *= 2) / 2) {
    for (u32 pair = LOCAL_ID; 2 * pair < used; pair += GROUP_SIZE) {
      const u32 low = 2 * pair - (pair & (gap - 1));
      const Key one = keys[low];
      const Key other = keys[low + gap];
      const unsigned short one_place = places[low];
      const unsigned short other_place = places[low + gap];
      const bool rises = (low & size & (padded - 1)) == 0;
      if ((one > other || (one == other && one_place > other_place)) == rises) {
        keys[low] = other;
        keys[low + gap] = one;
        places[low] = other_place;
        places[low + gap] = one_place;
      }
    }
    GROUP_BARRIER();
  }
  for (u32 at = LOCAL_ID; at < used; at += GROUP_SIZE) {
    const u32 place = at & (padded - 1);
    const i64 row = (top + (at >> (u32)bits)) * length;
    if (place >= length) continue;
    output[output_first + row + place] =
        GIVES_PLACES ? (Output)places[at] : (Output)values[first + row + places[at]];
  }
}
