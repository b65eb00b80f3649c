// A bit for each pixel that differs from the one before it, set or not. Beyond the row none is set.
KERNEL stage_runs(GLOBAL const u8* mask, GLOBAL u64* changes, u32 first_row, u32 width, u32 words) {
  GLOBAL const u8* row = mask + GROUP_ID * width;
  for (u32 word = LOCAL_ID; word < words; word += GROUP_SIZE) {
    u64 bits = 0;
    for (u32 bit = 0; bit < 64 && 64 * word + bit < width; ++bit) {
      bits |= (u64)(row[64 * word + bit] != 0) << bit;
    }
    const u64 before = word > 0 && row[64 * word - 1] != 0;
    changes[GROUP_ID * words + word] = bits ^ (bits << 1 | before);
  }
}
