KERNEL map(GLOBAL Output* RESTRICT output, i64 origin, i64 first, i64 count, INPUTS(RESTRICT)) {
  for (u32 slot = LOCAL_ID; slot < 256; slot += GROUP_SIZE) {
    const i64 item = (i64)GROUP_ID * 256 + slot;
    if (item < count) output[first + item - origin] = VALUE_AT(first + item);
  }
}
