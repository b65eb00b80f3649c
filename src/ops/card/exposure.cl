// A group takes a row.

KERNEL stage_expose(GLOBAL const u8* image, GLOBAL const u8* levels, GLOBAL u8* result,
                    u32 first_row, u32 row_samples) {
  const u32 end = (GROUP_ID + 1) * row_samples;
  for (u32 at = GROUP_ID * row_samples + LOCAL_ID; at < end; at += GROUP_SIZE)
    result[at] = levels[image[at]];
}
