// A subgroup sums one run of values into cells of its own. Of lanes that meet in a cell, the first
// adds for all, in their order.
KERNEL sum_runs(GLOBAL const i64* RESTRICT indices, i64 indices_origin,
                GLOBAL const Total* RESTRICT values, i64 values_origin,
                GLOBAL Total* RESTRICT output, i64 output_origin, i64 first, i64 end, i64 rows,
                i64 count, i64 width, i64 run) {
  GROUP_MEMORY Total sums[SUBGROUPS * MOST_CELLS];
  GROUP_MEMORY Total staged[GROUP_SIZE];
  EXCHANGE_MEMORY(u32);
  const u32 cells = (u32)(rows * width);
  const i64 item = first + (i64)GROUP_ID * SUBGROUPS + SUBGROUP_ID;
  const u32 elements = item < end ? (u32)(LESSER(run, count - item * run) * width) : 0;
  for (u32 at = LANE_ID; at < cells; at += SUBGROUP_SIZE) sums[SUBGROUP_ID * MOST_CELLS + at] = 0;
  for (u32 done = 0; done < (u32)(run * width); done += 4 * SUBGROUP_SIZE) {
    u32 own_cells[4];
    Total own[4];
    UNROLLED for (u32 turn = 0; turn < 4; ++turn) {
      const u32 at = done + turn * SUBGROUP_SIZE + LANE_ID;
      const u32 place = width == 1 ? at : at / (u32)width;
      const i64 row = at < elements ? indices[item * run + place - indices_origin] : -1;
      own[turn] = at < elements ? values[item * run * width + at - values_origin] : 0;
      own_cells[turn] = (u64)row < (u64)rows ? ((u32)row - place) * (u32)width + at : MOST_CELLS;
    }
    UNROLLED for (u32 turn = 0; turn < 4; ++turn) {
      u32 peers;
      SUBGROUP_MATCH(peers, own_cells[turn], 10);
      staged[LOCAL_ID] = own[turn];
      SUBGROUP_BARRIER();
      if (own_cells[turn] < MOST_CELLS && (peers & ((1u << LANE_ID) - 1)) == 0) {
        Total sum = sums[SUBGROUP_ID * MOST_CELLS + own_cells[turn]];
        for (; peers != 0; peers &= peers - 1)
          sum += staged[SUBGROUP_ID * SUBGROUP_SIZE + 31 - LEADING_ZEROS(peers & (0 - peers))];
        sums[SUBGROUP_ID * MOST_CELLS + own_cells[turn]] = sum;
      }
      SUBGROUP_BARRIER();
    }
  }
  for (u32 at = LANE_ID; item < end && at < cells; at += SUBGROUP_SIZE)
    output[item * cells + at - output_origin] = sums[SUBGROUP_ID * MOST_CELLS + at];
}
