// LANES threads share a run, and an item has 2^run_bits runs. The order of the folds is the CPU's;
// see ReduceSettings. Neighbouring threads take neighbouring lanes, or else columns.
KERNEL reduce(GLOBAL Output* RESTRICT output, i64 origin, i64 first, i64 count, i64 length,
              i64 inner, i64 tile, i64 tiles, i64 run, i64 run_bits, i64 divisor,
              INPUTS(RESTRICT)) {
  GROUP_MEMORY Total run_totals[GROUP_SIZE / LANES];
  const u32 runs = 1u << (u32)run_bits;
  const u32 items = GROUP_SIZE / LANES >> (u32)run_bits;
  const u32 team = LOCAL_ID / LANES;
  const u32 own = team & (items - 1);
  const u32 own_run = team / items;
  const Position item = (Position)first + (Position)GROUP_ID * items + own;
  const bool is_wanted = item < (Position)(first + count);
  const Position unit = item / (Position)inner;
  const Position tile_start = unit % (Position)tiles * (Position)tile;
  const Position top =
      unit / (Position)tiles * (Position)length * (Position)inner + item % (Position)inner;
  const Position start = tile_start + own_run * (Position)run;
  const Position tile_end = LESSER(tile_start + (Position)tile, (Position)length);
  const Position stop = is_wanted ? LESSER(start + (Position)run, tile_end) : 0;

  Total total = IDENTITY;
  const Position steps = STEPS(start + LOCAL_ID % LANES, stop, LANES);
  UNROLLED_LOADS for (Position step = 0; step < steps; ++step) {
    const Position row = start + LOCAL_ID % LANES + step * LANES;
    total = fold(total, TOTAL_OF(VALUE_AT(top + row * (LANES > 1 ? 1 : (Position)inner)), row));
  }
#if LANES > 1
  EXCHANGE_MEMORY(Total);
  SUBGROUP_REDUCE(Total, total, fold, LANES);
#endif
  if (LOCAL_ID % LANES == 0) run_totals[team] = total;
  GROUP_BARRIER();
  if (LOCAL_ID % LANES == 0 && own_run == 0 && is_wanted) {
    // Read again: PoCL takes a choice between two constants for the same in every thread.
    total = run_totals[team];
    for (u32 next = 1; next < runs; ++next) total = fold(total, run_totals[next * items + own]);
    WRITE((i64)item, total);
  }
}
