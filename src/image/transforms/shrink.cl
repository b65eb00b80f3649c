
KERNEL stage_shrink(GLOBAL const u8* image, GLOBAL u8* result, u32 first_row, u32 from_samples,
                    u32 to_samples, u32 channels, u32 side) {
  GLOBAL const u8* band = image + (first_row + GROUP_ID) * side * from_samples;
  for (u32 at = LOCAL_ID; at < to_samples; at += GROUP_SIZE) {
    GLOBAL const u8* corner = band + at / channels * side * channels + at % channels;
    u32 sum = side * side / 2;
    for (u32 down = 0; down < side; ++down) {
      for (u32 across = 0; across < side; ++across)
        sum += corner[down * from_samples + across * channels];
    }
    result[GROUP_ID * to_samples + at] = (u8)(sum / (side * side));
  }
}
