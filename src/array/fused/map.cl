// A thread makes REPEATS packs of PACK neighbouring elements, a group's width apart. It reads for
// all of them before it writes. Slots count from `start`, and POSITION_OF gives each its place.
KERNEL map(GLOBAL Output* RESTRICT output, i64 origin, i64 first, i64 end, i64 start,
           SIDE_OUTPUTS INPUTS(RESTRICT)) {
  Position places[REPEATS];
  Results results[REPEATS];
  UNROLLED for (u32 at = 0; at < REPEATS; ++at) {
    const Position slot = ((Position)GROUP_ID * REPEATS + at) * GROUP_SIZE + LOCAL_ID;
    places[at] = POSITION_OF((Position)start + slot * PACK);
    const bool is_wanted = places[at] - (Position)first < (Position)(end - first);
    results_at(is_wanted ? places[at] : (Position)first, &results[at], PASSED);
  }
  UNROLLED for (u32 at = 0; at < REPEATS; ++at) {
    if (places[at] - (Position)first < (Position)(end - first)) {
      STORE_RESULTS(places[at], results[at])
    }
  }
}
