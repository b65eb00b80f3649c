// Copies elements [first, first + count) of one part to their columns of the whole.
KERNEL place_part(GLOBAL const Element* RESTRICT part, i64 part_origin,
                  GLOBAL Element* RESTRICT whole, i64 whole_origin, i64 first, i64 count, i64 width,
                  i64 column, i64 whole_width) {
  for (u32 slot = LOCAL_ID; slot < 256; slot += GROUP_SIZE) {
    const i64 at = first + (i64)GROUP_ID * 256 + slot;
    if (at < first + count) {
      whole[at / width * whole_width + column + at % width - whole_origin] = part[at - part_origin];
    }
  }
}
