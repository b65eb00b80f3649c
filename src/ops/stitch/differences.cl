// A group for each shift. Its threads stand in a grid on the overlap, 32 to a row.

#define MOST_THREADS 256

FUNCTION u32 apart(u32 one, u32 other) {
  return one > other ? one - other : other - one;
}

KERNEL stage_differences(GLOBAL const i32* shifts, GLOBAL const u8* first, GLOBAL const u8* second,
                         GLOBAL u64* sums, u32 first_row, i32 first_width, i32 first_height,
                         i32 second_width, i32 second_height) {
  GROUP_MEMORY u64 parts[2 * MOST_THREADS];
  const i32 x = shifts[2 * GROUP_ID];
  const i32 y = shifts[2 * GROUP_ID + 1];
  const i32 right = x + second_width < first_width ? x + second_width : first_width;
  const i32 bottom = y + second_height < first_height ? y + second_height : first_height;
  const i32 across = GROUP_SIZE % 32 == 0 ? 32 : (i32)GROUP_SIZE;
  u64 direct = 0;
  u64 negative = 0;
  for (i32 row = (y > 0 ? y : 0) + (i32)LOCAL_ID / across; row < bottom;
       row += (i32)GROUP_SIZE / across) {
    u32 row_direct = 0;
    u32 row_negative = 0;
    for (i32 column = (x > 0 ? x : 0) + (i32)LOCAL_ID % across; column < right; column += across) {
      const u32 own = first[row * first_width + column];
      const u32 other = second[(row - y) * second_width + column - x];
      row_direct += apart(own, other);
      row_negative += apart(own, (256 - other) & 255);
    }
    direct += row_direct;
    negative += row_negative;
  }
  parts[LOCAL_ID] = direct;
  parts[MOST_THREADS + LOCAL_ID] = negative;
  GROUP_BARRIER();
  for (u32 which = LOCAL_ID; which < 2; which += GROUP_SIZE) {
    u64 total = 0;
    for (u32 thread = 0; thread < GROUP_SIZE; ++thread)
      total += parts[which * MOST_THREADS + thread];
    sums[2 * GROUP_ID + which] = total;
  }
}
