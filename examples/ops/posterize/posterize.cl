KERNEL stage_posterize(GLOBAL const u8* image, GLOBAL u8* result, u32 first_row, u32 row_samples,
                       u32 mask) {
  const u32 end = (GROUP_ID + 1) * row_samples;
  for (u32 at = GROUP_ID * row_samples + LOCAL_ID; at < end; at += GROUP_SIZE) {
    result[at] = (u8)(image[at] & mask);
  }
}
