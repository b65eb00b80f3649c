KERNEL write_sorted(GLOBAL const Sorted* RESTRICT values, i64 first,
                    GLOBAL const i64* RESTRICT places, GLOBAL Output* RESTRICT output,
                    i64 output_first, i64 count, i64 length, i64 first_slot) {
  for (u32 slot = LOCAL_ID; slot < 256; slot += GROUP_SIZE) {
    const i64 at = first_slot + (i64)GROUP_ID * 256 + slot;
    if (at >= count) continue;
    const i64 place = places[at];
    output[output_first + at] =
        GIVES_PLACES ? (Output)place : (Output)values[first + at / length * length + place];
  }
}
