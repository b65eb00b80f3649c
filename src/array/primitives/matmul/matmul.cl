// A group makes a tile of the output from one part of the depth. Its threads stand DOWN x ACROSS,
// and each has BLOCKS x BLOCKS squares of RUN x RUN elements. While it multiplies one STEP of the
// depth, the next is on its way to registers. Only the rows [first, first + count), counted through
// the batch, are read or written.

#define OWN (BLOCKS * RUN)
#define TILE_ROWS (DOWN * OWN)
#define TILE_COLUMNS (ACROSS * OWN)
#define LOADS(lines) (((lines) * STEP + GROUP_SIZE - 1) / GROUP_SIZE)

typedef PACK_OF(Element, RUN) Run;

// Neighbouring threads take neighbouring addresses, whichever way a factor is stored.
#define FOR_OWN_LOADS(lines, runs_along_depth)                                          \
  UNROLLED for (u32 turn = 0, at = LOCAL_ID, line, k;                                   \
                line = (runs_along_depth) ? at / STEP : at % (lines),                   \
                k = (runs_along_depth) ? at % STEP : at / (lines), turn < LOADS(lines); \
                ++turn, at += GROUP_SIZE) if ((lines) * STEP >= GROUP_SIZE || at < (lines) * STEP)

KERNEL matmul(GLOBAL const Element* RESTRICT left, i64 left_origin,
              GLOBAL const Element* RESTRICT right, i64 right_origin, i64 right_batch,
              GLOBAL Element* RESTRICT output, i64 output_origin, i64 first, i64 count, i64 rows,
              i64 depth, i64 columns, i64 part, i64 parts, i64 first_tile) {
  // The gaps keep a column's elements in many banks.
  GROUP_MEMORY Run left_tile[STEP][TILE_ROWS / RUN + 1];
  GROUP_MEMORY Run right_tile[STEP][TILE_COLUMNS / RUN + 1];
  const u32 across = (u32)((columns + TILE_COLUMNS - 1) / TILE_COLUMNS);
  const i64 down = (rows + TILE_ROWS - 1) / TILE_ROWS;
  const i64 band = first_tile + GROUP_ID / across / (u32)parts;
  const i64 batch = band / down;
  const i64 top = band % down * TILE_ROWS;
  const i64 side = (i64)(GROUP_ID % across) * TILE_COLUMNS;
  const u32 own_part = GROUP_ID / across % (u32)parts;
  const u32 low = (u32)GREATER(first - batch * rows - top, 0);
  const u32 high = (u32)LESSER(LESSER(first + count - batch * rows, rows) - top, (i64)TILE_ROWS);
  const u32 wide = (u32)LESSER(columns - side, (i64)TILE_COLUMNS);
  const u32 deep = (u32)LESSER(depth - own_part * part, part);
  const i64 left_line = LEFT_IS_TRANSPOSED ? 1 : depth;
  const i64 left_depth = LEFT_IS_TRANSPOSED ? rows : 1;
  const i64 right_line = RIGHT_IS_TRANSPOSED ? depth : 1;
  const i64 right_depth = RIGHT_IS_TRANSPOSED ? 1 : columns;
  i64 left_at = batch * rows * depth + top * left_line + own_part * part * left_depth - left_origin;
  i64 right_at =
      batch * right_batch + side * right_line + own_part * part * right_depth - right_origin;
  const u32 y = LOCAL_ID / ACROSS;
  const u32 x = LOCAL_ID % ACROSS;

  Run sums[OWN][BLOCKS];
  UNROLLED for (u32 at = 0; at < OWN * OWN; ++at) sums[at / OWN][at % OWN / RUN].at[at % RUN] = 0;
  for (u32 near = 0; near < deep + STEP; near += STEP) {
    Element next_left[LOADS(TILE_ROWS)];
    Element next_right[LOADS(TILE_COLUMNS)];
    FOR_OWN_LOADS(TILE_ROWS, !LEFT_IS_TRANSPOSED) {
      next_left[turn] = line >= low && line < high && near + k < deep
                            ? left[left_at + line * left_line + k * left_depth]
                            : 0;
    }
    FOR_OWN_LOADS(TILE_COLUMNS, RIGHT_IS_TRANSPOSED) {
      next_right[turn] = line < wide && near + k < deep
                             ? right[right_at + line * right_line + k * right_depth]
                             : 0;
    }
    left_at += STEP * left_depth;
    right_at += STEP * right_depth;
    if (near > 0) {
      UNROLLED for (u32 k = 0; k < STEP; ++k) {
        Run column[BLOCKS];
        Run row[BLOCKS];
        UNROLLED for (u32 block = 0; block < BLOCKS; ++block) {
          column[block] = left_tile[k][block * DOWN + y];
          row[block] = right_tile[k][block * ACROSS + x];
        }
        UNROLLED for (u32 i = 0; i < OWN; ++i) {
          UNROLLED for (u32 j = 0; j < OWN; ++j) {
            sums[i][j / RUN].at[j % RUN] =
                fma(column[i / RUN].at[i % RUN], row[j / RUN].at[j % RUN],
                    sums[i][j / RUN].at[j % RUN]);
          }
        }
      }
    }
    GROUP_BARRIER();
    FOR_OWN_LOADS(TILE_ROWS, !LEFT_IS_TRANSPOSED) {
      left_tile[k][line / RUN].at[line % RUN] = next_left[turn];
    }
    FOR_OWN_LOADS(TILE_COLUMNS, RIGHT_IS_TRANSPOSED) {
      right_tile[k][line / RUN].at[line % RUN] = next_right[turn];
    }
    GROUP_BARRIER();
  }

  const i64 corner = (own_part * count + batch * rows + top) * columns + side - output_origin;
  UNROLLED for (u32 i = 0; i < OWN; ++i) {
    UNROLLED for (u32 block = 0; block < BLOCKS; ++block) {
      const u32 row = (i / RUN * DOWN + y) * RUN + i % RUN;
      const u32 column = (block * ACROSS + x) * RUN;
      const i64 at = corner + row * columns + column;
      if (row < low || row >= high) continue;
      if ((at & (RUN - 1)) == 0 && column + RUN <= wide) {
        STORE_PACK(Run, output + at, sums[i][block]);
      } else {
        UNROLLED for (u32 j = 0; j < RUN; ++j) {
          if (column + j < wide) output[at + j] = sums[i][block].at[j];
        }
      }
    }
  }
}
