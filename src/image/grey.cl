KERNEL stage_grey(GLOBAL const u8* rgb, GLOBAL u8* grey, u32 first_row, u32 width) {
  for (u32 at = GROUP_ID * width + LOCAL_ID; at < (GROUP_ID + 1) * width; at += GROUP_SIZE) {
    GLOBAL const u8* pixel = rgb + 3 * at;
    grey[at] = (u8)((pixel[0] * 9798 + pixel[1] * 19235 + pixel[2] * 3735 + 16384) >> 15);
  }
}
