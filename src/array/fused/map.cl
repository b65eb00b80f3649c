KERNEL map(GLOBAL Output* RESTRICT output, i64 origin, i64 first, i64 count,
           SIDE_OUTPUTS INPUTS(RESTRICT)) {
  for (u32 slot = LOCAL_ID; slot < 256; slot += GROUP_SIZE) {
    const i64 item = (i64)GROUP_ID * 256 + slot;
    if (item >= count) continue;
    const Value value = VALUE_AT(first + item);
    STORE_SIDES(first + item)
    output[first + item - origin] = value;
  }
}
