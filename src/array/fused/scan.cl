// A slot takes one column of one tile. JOINED folds in the tiles before it.
KERNEL scan(GLOBAL Output* RESTRICT output, i64 origin, i64 first, i64 count, i64 length, i64 inner,
            i64 tile, i64 unused, INPUTS(RESTRICT)) {
  const i64 tiles = (length + tile - 1) / tile;
  for (u32 slot = LOCAL_ID; slot < 256; slot += GROUP_SIZE) {
    const i64 item = first * inner + (i64)GROUP_ID * 256 + slot;
    const i64 unit = item / inner;
    const i64 start = unit % tiles * tile;
    const i64 stop = unit < first + count ? (start + tile < length ? start + tile : length) : 0;
    const i64 top = unit / tiles * length * inner + item % inner;
    Total total = IDENTITY;
    for (i64 row = start; row < stop; ++row) {
      total = fold(total, (Total)VALUE_AT(top + row * inner));
      output[top + row * inner - origin] =
          (Output)(start > 0 ? JOINED(item - inner, total) : total);
    }
  }
}
