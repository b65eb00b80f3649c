// A group takes one tile, of at most 32 elements for each thread. It packs the mask into words,
// whose counts tell each kept element its place.
KERNEL compact(GLOBAL Output* RESTRICT output, i64 origin, i64 first, i64 length, i64 tile,
               INPUTS(RESTRICT)) {
  GROUP_MEMORY u8 flags[GROUP_SIZE * 36];  // A thread's 32, and a gap for the banks' sake.
  GROUP_MEMORY u32 words[GROUP_SIZE];
  GROUP_MEMORY u32 kept_before[GROUP_SIZE];
  EXCHANGE_MEMORY(u32);
  const i64 item = first + GROUP_ID;
  const Position start = (Position)(item * tile);
  const u32 count = (u32)LESSER(tile, length - item * tile);
  const u32 steps = STEPS(LOCAL_ID, count, GROUP_SIZE);
  UNROLLED_LOADS for (u32 step = 0; step < steps; ++step) {
    const u32 at = step * GROUP_SIZE + LOCAL_ID;
    flags[at + at / 32 * 4] = MASK_AT(start + at) != 0;
  }
  GROUP_BARRIER();
  u32 word = 0;
  for (u32 bit = 0; bit < 32 && 32 * LOCAL_ID + bit < count; ++bit)
    word |= (u32)flags[36 * LOCAL_ID + bit] << bit;
  u32 before = POPULATION_COUNT(word);
  u32 kept;
  GROUP_SCAN(u32, before, kept);
  words[LOCAL_ID] = word;
  kept_before[LOCAL_ID] = before;
  GROUP_BARRIER();
  const i64 next = item > 0 ? TOTALS[item - 1] : 0;
  kept = (u32)LESSER((i64)kept, TOTALS[item] - next);  // A borrowed mask may have been changed.
  UNROLLED_LOADS for (u32 step = 0; step < steps; ++step) {
    const u32 at = step * GROUP_SIZE + LOCAL_ID;
    const u32 up_to_own = words[at / 32] << (31 - LANE_ID);
    const u32 rank = kept_before[at / 32] + POPULATION_COUNT(up_to_own) - 1;
    if (up_to_own >> 31 != 0 && rank < kept) output[next + rank - origin] = VALUE_AT(start + at);
  }
}
