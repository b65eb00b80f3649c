// A group takes one tile. Each slot counts what it keeps of its own stretch, then writes that.
KERNEL compact(GLOBAL Output* RESTRICT output, i64 origin, i64 first, i64 unused_count, i64 length,
               i64 unused_inner, i64 tile, i64 unused, INPUTS(RESTRICT)) {
  GROUP_MEMORY u32 kept[256];
  const i64 item = first + GROUP_ID;
  const i64 start = item * tile;
  const i64 stop = start + tile < length ? start + tile : length;
  const i64 stretch = (tile + 255) / 256;
  for (u32 slot = LOCAL_ID; slot < 256; slot += GROUP_SIZE) {
    u32 own = 0;
    for (i64 at = start + slot * stretch; at < start + (slot + 1) * stretch && at < stop; ++at) {
      own += MASK_AT(at) != 0;
    }
    kept[slot] = own;
  }
  GROUP_BARRIER();
  for (u32 slot = LOCAL_ID; slot < 256; slot += GROUP_SIZE) {
    i64 next = item > 0 ? TOTALS[item - 1] : 0;
    for (u32 before = 0; before < slot; ++before) next += kept[before];
    for (i64 at = start + slot * stretch; at < start + (slot + 1) * stretch && at < stop; ++at) {
      if (MASK_AT(at) && next < TOTALS[item]) output[next++ - origin] = VALUE_AT(at);
    }
  }
}
