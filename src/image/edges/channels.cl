// A group takes a row.

KERNEL stage_channel(GLOBAL const u8* rgb, GLOBAL u8* plane, u32 first_row, u32 width,
                     u32 channel) {
  for (u32 at = GROUP_ID * width + LOCAL_ID; at < (GROUP_ID + 1) * width; at += GROUP_SIZE)
    plane[at] = rgb[3 * at + channel];
}

KERNEL stage_strongest(GLOBAL const short* red, GLOBAL const short* green, GLOBAL const short* blue,
                       GLOBAL short* strongest, u32 first_row, u32 width) {
  for (u32 at = GROUP_ID * width + LOCAL_ID; at < (GROUP_ID + 1) * width; at += GROUP_SIZE) {
    const short warm = red[at] > green[at] ? red[at] : green[at];
    strongest[at] = warm > blue[at] ? warm : blue[at];
  }
}
