// A slot takes one column of one tile, for so many of its rows in each launch, and carries its
// total to the next. JOINED folds in the tiles before it.
KERNEL scan(GLOBAL Output* RESTRICT output, i64 origin, i64 first, i64 count, i64 length, i64 inner,
            i64 tile, i64 rows_done, i64 rows, GLOBAL Total* RESTRICT carried, INPUTS(RESTRICT)) {
  const i64 tiles = (length + tile - 1) / tile;
  for (u32 slot = LOCAL_ID; slot < 256; slot += GROUP_SIZE) {
    const i64 own = (i64)GROUP_ID * 256 + slot;
    const i64 item = first * inner + own;
    const i64 unit = item / inner;
    if (unit >= first + count) continue;
    const i64 start = unit % tiles * tile;
    const i64 end = start + (rows_done + rows < tile ? rows_done + rows : tile);
    const i64 top = unit / tiles * length * inner + item % inner;
    Total total = rows_done > 0 ? carried[own] : IDENTITY;
    for (i64 row = start + rows_done; row < end && row < length; ++row) {
      total = fold(total, AS_TOTAL(VALUE_AT(top + row * inner)));
      output[top + row * inner - origin] =
          AS_OUTPUT(start > 0 ? JOINED(item - inner, total) : total);
    }
    if (rows_done + rows < tile) carried[own] = total;
  }
}
