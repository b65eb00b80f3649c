// A group goes along its row in tiles: down the columns into group memory, then across.

#define TILE 1024
#define MOST_HALO (150 * 3)

FUNCTION i32 mirrored(i32 place, i32 extent) {
  if (extent == 1) return 0;
  const i32 period = 2 * extent - 2;
  const i32 folded = (i32)abs(place) % period;
  return folded < extent ? folded : period - folded;
}

KERNEL stage_blur(GLOBAL const u8* image, GLOBAL const i32* weights, GLOBAL u8* result,
                  u32 first_row, i32 width, i32 height, i32 channels, i32 radius) {
  GROUP_MEMORY i32 sums[TILE + 2 * MOST_HALO];
  const i32 y = (i32)(first_row + GROUP_ID);
  const i32 samples = width * channels;
  const i32 halo = radius * channels;
  for (i32 left = 0; left < samples; left += TILE) {
    const i32 used = samples - left < TILE ? samples - left : TILE;
    for (i32 at = (i32)LOCAL_ID; at < used + 2 * halo; at += (i32)GROUP_SIZE) {
      GLOBAL const u8* column = image +
                                mirrored((left + at) / channels - radius, width) * channels +
                                (left + at) % channels;
      i32 sum = weights[0] * column[y * samples];
      for (i32 tap = 1; tap <= radius; ++tap) {
        const i32 above = y >= tap ? y - tap : mirrored(y - tap, height);
        const i32 below = y + tap < height ? y + tap : mirrored(y + tap, height);
        sum += weights[tap] * (column[above * samples] + column[below * samples]);
      }
      sums[at] = sum;
    }
    GROUP_BARRIER();
    for (i32 at = (i32)LOCAL_ID; at < used; at += (i32)GROUP_SIZE) {
      i32 sum = 32768 + weights[0] * sums[at + halo];
      for (i32 tap = 1; tap <= radius; ++tap) {
        sum += weights[tap] * (sums[at + halo - tap * channels] + sums[at + halo + tap * channels]);
      }
      result[(i32)GROUP_ID * samples + left + at] = (u8)(sum >> 16);
    }
    GROUP_BARRIER();
  }
}
