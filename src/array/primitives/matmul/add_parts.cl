
// Sums the products of the depth's parts, in 2^bits stretches for each element.
KERNEL add_parts(GLOBAL const Element* RESTRICT products, GLOBAL Element* RESTRICT output,
                 i64 output_first, i64 elements, i64 parts, i64 bits) {
  GROUP_MEMORY Element sums[GROUP_SIZE];
  const u32 wide = GROUP_SIZE >> (u32)bits;
  const i64 at = (i64)GROUP_ID * wide + (LOCAL_ID & (wide - 1));
  const u32 end = at < elements ? (u32)parts : 0;
  Element sum = 0;
  const u32 turns = STEPS(LOCAL_ID / wide, end, 1u << (u32)bits);
  UNROLLED_BY(8) for (u32 turn = 0; turn < turns; ++turn) {
    sum += products[((turn << (u32)bits) + LOCAL_ID / wide) * elements + at];
  }
  sums[LOCAL_ID] = sum;
  GROUP_BARRIER();
  if (LOCAL_ID >= wide || at >= elements) return;
  for (u32 other = LOCAL_ID + wide; other < GROUP_SIZE; other += wide) sum += sums[other];
  output[output_first + at] = sum;
}
