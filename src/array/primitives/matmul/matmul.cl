// A group makes a tile of 64 x 64, and each of its 256 slots 4 x 4 of those, 16 apart. Only the
// rows [first, first + count), counted through the batch, are read or written. A launch adds the
// products from `nearest` to `farthest` along the depth to those before.
KERNEL matmul(GLOBAL const Element* RESTRICT left, i64 left_origin, i64 left_row, i64 left_depth,
              GLOBAL const Element* RESTRICT right, i64 right_origin, i64 right_batch,
              i64 right_depth, i64 right_column, GLOBAL Element* RESTRICT output, i64 output_origin,
              i64 first, i64 count, i64 first_tile, i64 rows, i64 depth, i64 columns, i64 nearest,
              i64 farthest) {
  GROUP_MEMORY Element
      left_tile[16][65];  // The odd length keeps a column's elements in many banks.
  GROUP_MEMORY Element right_tile[16][65];
  const i64 across = (columns + 63) / 64;
  const i64 down = (rows + 63) / 64;
  const i64 batch = (first_tile + GROUP_ID / across) / down;
  const i64 top = (first_tile + GROUP_ID / across) % down * 64;
  const i64 side = GROUP_ID % across * 64;
  const i64 low = first - batch * rows;
  const i64 high = low + count < rows ? low + count : rows;
  const i64 left_start = batch * rows * depth - left_origin;
  const i64 right_start = batch * right_batch - right_origin;

  for (u32 slots_done = 0; slots_done < 256; slots_done += GROUP_SIZE) {
    const u32 slot = slots_done + LOCAL_ID;
    const u32 y = slot / 16 % 16;
    const u32 x = slot % 16;
    Element sums[16];
    for (u32 at = 0; at < 16; ++at) {
      const i64 row = top + y + at / 4 * 16;
      const i64 column = side + x + at % 4 * 16;
      sums[at] = nearest > 0 && slot < 256 && row >= low && row < high && column < columns
                     ? output[(batch * rows + row) * columns + column - output_origin]
                     : 0;
    }
    for (i64 near = nearest; near < farthest; near += 16) {
      for (u32 at = LOCAL_ID; at < 1024; at += GROUP_SIZE) {
        const i64 row = top + at / 16;
        const i64 column = side + at % 64;
        left_tile[at % 16][at / 16] =
            row >= low && row < high && near + at % 16 < depth
                ? left[left_start + row * left_row + (near + at % 16) * left_depth]
                : 0;
        right_tile[at / 64][at % 64] =
            column < columns && near + at / 64 < depth
                ? right[right_start + (near + at / 64) * right_depth + column * right_column]
                : 0;
      }
      GROUP_BARRIER();
      for (u32 k = 0; k < 16; ++k) {
#pragma unroll
        for (u32 at = 0; at < 16; ++at) {
          sums[at] = fma(left_tile[k][y + at / 4 * 16], right_tile[k][x + at % 4 * 16], sums[at]);
        }
      }
      GROUP_BARRIER();
    }
    for (u32 at = 0; at < 16; ++at) {
      const i64 row = top + y + at / 4 * 16;
      const i64 column = side + x + at % 4 * 16;
      if (slot < 256 && row >= low && row < high && column < columns) {
        output[(batch * rows + row) * columns + column - output_origin] = sums[at];
      }
    }
  }
}
