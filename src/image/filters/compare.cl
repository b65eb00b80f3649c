// The rules are those of compare.cpp.

FUNCTION i32 least(i32 one, i32 other) {
  return one < other ? one : other;
}

KERNEL stage_compare(GLOBAL const u8* image, GLOBAL const u8* other, GLOBAL u8* result,
                     u32 first_row, u32 row_samples, u32 rule, i32 level, u32 flip) {
  const u32 end = (GROUP_ID + 1) * row_samples;
  for (u32 at = GROUP_ID * row_samples + LOCAL_ID; at < end; at += GROUP_SIZE) {
    const i32 excess = image[at] - (rule == 0 ? 0 : other[at]);
    const i32 size = (i32)abs(excess);
    const i32 squeezed = least(least(16 * size, 36 + 4 * size), 100);
    i32 value = (excess > level ? 255 : 0) ^ (i32)flip;
    if (rule == 2) value = size;
    if (rule == 3) value = excess < 0 ? 0 : excess;
    if (rule == 4) value = excess < 0 ? 128 - squeezed : 128 + squeezed;
    result[at] = (u8)value;
  }
}
