// A group goes along its row in tiles. For each it blurs five rows, down and then across, and takes
// the gradients of three.

#define TILE 248
#define PITCH (TILE + 4)

FUNCTION i32 inside(i32 place, i32 extent) {
  return place < 0 ? 0 : place >= extent ? extent - 1 : place;
}

FUNCTION i32 binomial(i32 tap) {
  return tap == 0 ? 6 : tap * tap == 1 ? 4 : 1;
}

FUNCTION i32 magnitude(i32 value) {
  return (i32)abs(value);
}

KERNEL stage_ridges(GLOBAL const u8* grey, GLOBAL u8* bytes, u32 first_row, i32 width, i32 height) {
  GROUP_MEMORY i32 columns[5][PITCH + 4];
  GROUP_MEMORY i32 blurred[5 * PITCH];
  GROUP_MEMORY i32 strengths[3 * PITCH];
  GROUP_MEMORY i32 steps[PITCH];  // From a strength to a neighbour along its gradient.
  GLOBAL short* ridges = (GLOBAL short*)bytes + GROUP_ID * (u32)width;
  const i32 y = (i32)(first_row + GROUP_ID);
  for (i32 left = 0; left < width; left += TILE) {
    const i32 used = (width - left < TILE ? width - left : TILE) + 4;
    for (i32 at = (i32)LOCAL_ID; at < used + 4; at += (i32)GROUP_SIZE) {
      GLOBAL const u8* column = grey + inside(left + at - 4, width);
      for (i32 row = 0; row < 5; ++row) {
        i32 sum = 0;
        for (i32 down = -2; down <= 2; ++down)
          sum +=
              binomial(down) * column[inside(inside(y + row - 2, height) + down, height) * width];
        columns[row][at] = sum;
      }
    }
    GROUP_BARRIER();
    for (i32 at = (i32)LOCAL_ID; at < used; at += (i32)GROUP_SIZE) {
      const i32 middle = inside(left + at - 2, width) - left + 4;
      for (i32 row = 0; row < 5; ++row) {
        i32 sum = 128;
        for (i32 across = -2; across <= 2; ++across)
          sum += binomial(across) * columns[row][middle + across];
        blurred[row * used + at] = sum >> 8;
      }
    }
    GROUP_BARRIER();
    for (i32 at = (i32)LOCAL_ID + 1; at < 3 * used - 1; at += (i32)GROUP_SIZE) {
      const i32 row = y + at / used - 1;
      const i32 column = left + at % used - 2;
      const i32 falling = blurred[at + 2 * used + 1] - blurred[at - 1];
      const i32 rising = blurred[at + 1] - blurred[at + 2 * used - 1];
      const i32 dx = falling + rising + 2 * (blurred[at + used + 1] - blurred[at + used - 1]);
      const i32 dy = falling - rising + 2 * (blurred[at + 2 * used] - blurred[at]);
      const i32 is_inside = row >= 0 && row < height && column >= 0 && column < width;
      strengths[at] = is_inside ? magnitude(dx) + magnitude(dy) : 0;
      if (row != y) continue;
      const i32 shallow = magnitude(dx) * 13573 >> 15;  // Times tan 22.5 degrees.
      const i32 diagonal = (dx ^ dy) < 0 ? used - 1 : used + 1;
      const i32 steep = magnitude(dy) > shallow + 2 * magnitude(dx) ? used : diagonal;
      steps[at - used] = magnitude(dy) > shallow ? steep : 1;
    }
    GROUP_BARRIER();
    for (i32 at = (i32)LOCAL_ID + 2; at < used - 2; at += (i32)GROUP_SIZE) {
      const i32 own = strengths[used + at];
      const i32 step = steps[at];
      const i32 tie = step == 1 || step == used;  // It goes to the earlier pixel.
      const i32 is_ridge =
          own > strengths[used + at - step] && own + tie > strengths[used + at + step];
      ridges[left + at - 2] = (short)(is_ridge ? own : 0);
    }
    GROUP_BARRIER();
  }
}
