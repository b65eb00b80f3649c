// A group takes 16 rows, each in 16 lanes. Neighbouring slots read neighbouring elements, whichever
// way the matrix is stored. A launch goes from `nearest` to `farthest` along the depth, and carries
// its lanes to the next.
KERNEL matvec(GLOBAL const Element* RESTRICT left, i64 left_origin, i64 left_row, i64 left_depth,
              GLOBAL const Element* RESTRICT right, i64 right_origin, i64 right_batch,
              GLOBAL Element* RESTRICT output, i64 output_origin, i64 first, i64 count, i64 rows,
              i64 depth, i64 nearest, i64 farthest, GLOBAL Element* RESTRICT carried) {
  GROUP_MEMORY Element sums[16][17];
  const i64 top = first + (i64)GROUP_ID * 16;
  for (u32 slot = LOCAL_ID; slot < 256; slot += GROUP_SIZE) {
    const u32 own = left_depth == 1 ? slot / 16 : slot % 16;
    const u32 lane = left_depth == 1 ? slot % 16 : slot / 16;
    const i64 batch = (top + own) / rows;
    const i64 line = batch * rows * depth + (top + own) % rows * left_row - left_origin;
    Element sum = nearest > 0 ? carried[(i64)GROUP_ID * 256 + slot] : 0;
    for (i64 k = nearest + lane; k < farthest && top + own < first + count; k += 16) {
      sum = fma(left[line + k * left_depth], right[batch * right_batch + k - right_origin], sum);
    }
    sums[own][lane] = sum;
    if (farthest < depth) carried[(i64)GROUP_ID * 256 + slot] = sum;
  }
  GROUP_BARRIER();
  for (u32 own = LOCAL_ID; own < 16 && top + own < first + count; own += GROUP_SIZE) {
    Element sum = 0;
    for (u32 lane = 0; lane < 16; ++lane) sum += sums[own][lane];
    output[top + own - output_origin] = sum;
  }
}
