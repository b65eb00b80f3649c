// The arithmetic is that of warp.cpp, step for step.

FUNCTION float within(float value, float least, float most) {
  return value > least ? (value < most ? value : most) : least;
}

FUNCTION i32 sample_at(GLOBAL const u8* plane, i32 x, i32 y, i32 width, i32 height, i32 channels,
                       i32 fill) {
  const i32 column = x < 0 ? 0 : x < width ? x : width - 1;
  const i32 row = y < 0 ? 0 : y < height ? y : height - 1;
  return fill >= 0 && (column != x || row != y) ? fill : plane[(row * width + column) * channels];
}

KERNEL stage_warp(GLOBAL const u8* image, GLOBAL const float* map, GLOBAL u8* result, u32 first_row,
                  i32 width, i32 height, i32 channels, u32 result_width, i32 fill) {
  const float y = (float)(first_row + GROUP_ID);
  for (u32 column = LOCAL_ID; column < result_width; column += GROUP_SIZE) {
    const float x = (float)column;
    const float depth = map[6] * x + (map[7] * y + map[8]);
    const float size = within(depth < 0.0f ? -depth : depth, 1e-15f, 1e15f);
    float inverse = F32_OF_BITS(0x7EF311C7 - BITS_OF_F32(size));
    for (i32 step = 0; step < 3; ++step) inverse = inverse * (2.0f - size * inverse);
    const float scale = (depth < 0.0f ? -256.0f : 256.0f) * inverse;
    const i32 u =
        ROUND_TO_I32(within((map[0] * x + (map[1] * y + map[2])) * scale, -512.0f, 16777216.0f));
    const i32 v =
        ROUND_TO_I32(within((map[3] * x + (map[4] * y + map[5])) * scale, -512.0f, 16777216.0f));
    for (i32 channel = 0; channel < channels; ++channel) {
      i32 sum = 32768;
      for (i32 corner = 0; corner < 4; ++corner) {
        const i32 across = corner % 2 == 1 ? u & 255 : 256 - (u & 255);
        const i32 down = corner / 2 == 1 ? v & 255 : 256 - (v & 255);
        sum += across * down *
               sample_at(image + channel, (u >> 8) + corner % 2, (v >> 8) + corner / 2, width,
                         height, channels, fill);
      }
      result[(GROUP_ID * result_width + column) * (u32)channels + (u32)channel] = (u8)(sum >> 16);
    }
  }
}
