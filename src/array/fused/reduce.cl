// LANES slots share an item. The order of the folds is the CPU's, whatever the group's size.
KERNEL reduce(GLOBAL Output* RESTRICT output, i64 origin, i64 first, i64 count, i64 length,
              i64 inner, i64 tile, i64 divisor, INPUTS(RESTRICT)) {
  GROUP_MEMORY Total lanes[256];
  const i64 tiles = (length + tile - 1) / tile;
  const i64 group_first = first + (i64)GROUP_ID * (256 / LANES);
  for (u32 slot = LOCAL_ID; slot < 256; slot += GROUP_SIZE) {
    const i64 item = group_first + slot / LANES;
    const i64 unit = item / inner;
    const i64 start = unit % tiles * tile;
    const i64 stop = item < first + count ? (start + tile < length ? start + tile : length) : 0;
    const i64 top = unit / tiles * length * inner + item % inner;
    Total total = IDENTITY;
    for (i64 row = start + slot % LANES; row < stop; row += LANES) {
      total = fold(total, TOTAL_OF(VALUE_AT(top + row * inner), row));
    }
    lanes[slot] = total;
  }
  GROUP_BARRIER();
  for (u32 own = LOCAL_ID; own < 256 / LANES; own += GROUP_SIZE) {
    const u32 slot = own * LANES;
    for (u32 span = LANES / 2; span > 0; span /= 2) {
      for (u32 lane = slot; lane < slot + span; ++lane) {
        lanes[lane] = fold(lanes[lane], lanes[lane + span]);
      }
    }
    if (group_first + own < first + count) WRITE(group_first + own, lanes[slot]);
  }
}
