// A group counts the strengths in its share of the rows that are sampled.

#define LEVELS 2041

KERNEL stage_strengths(GLOBAL const short* ridges, GLOBAL i32* counts, u32 first_part, u32 width,
                       u32 height, u32 top, u32 row_step, u32 parts) {
  GROUP_MEMORY i32 tally[LEVELS];
  for (u32 level = LOCAL_ID; level < LEVELS; level += GROUP_SIZE) tally[level] = 0;
  GROUP_BARRIER();
  for (u32 y = top + (first_part + GROUP_ID) * row_step; y < height; y += parts * row_step) {
    for (u32 x = LOCAL_ID; x < width; x += GROUP_SIZE) {
      const i32 level = ridges[y * width + x];
      if (level > 0) ATOMIC_ADD(&tally[level], 1);
    }
  }
  GROUP_BARRIER();
  for (u32 level = LOCAL_ID; level < LEVELS; level += GROUP_SIZE)
    counts[GROUP_ID * LEVELS + level] = tally[level];
}
