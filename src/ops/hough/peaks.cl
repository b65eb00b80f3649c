// peaks.h and threshold.h have the rules. A list has the count of peaks, that of the points, the
// busiest run of each tried angle, and then three words for each peak, in no order.

#pragma inspan group_size 256

#define MOST_TRIED 24
#define HEADER (2 + MOST_TRIED)
#define PLUS(x, y) ((x) + (y))

// A group takes a tried angle, and a subgroup a run at a time. A last group counts the points.
KERNEL hough_chance(GLOBAL const i32* RESTRICT votes, GLOBAL u32* list, u32 row_cells, u32 tried,
                    u32 angle_step, u32 run) {
  EXCHANGE_MEMORY(u32);
  const bool counts_points = GROUP_ID == tried;
  GLOBAL const i32* row = votes + (counts_points ? 0 : GROUP_ID * angle_step * row_cells);
  const u32 step = counts_points ? run : run / 2;
  for (u32 some = 0; some < row_cells; some += SUBGROUPS * step) {
    const u32 first = some + SUBGROUP_ID * step;
    const u32 end = first + run <= row_cells ? first + run : (counts_points ? row_cells : 0);
    u32 sum = 0;
    for (u32 cell = first + LANE_ID; cell < end; cell += SUBGROUP_SIZE) sum += (u32)row[cell];
    SUBGROUP_REDUCE(u32, sum, PLUS, SUBGROUP_SIZE);
    if (LANE_ID == 0 && counts_points) ATOMIC_ADD(&list[1], sum);
    if (LANE_ID == 0 && !counts_points) ATOMIC_MAX(&list[2 + GROUP_ID], sum);
  }
}

// An angle is three words, of which the last is its first bin.
FUNCTION i32 votes_at(GLOBAL const i32* votes, GLOBAL const i32* angles, u32 angle_count,
                      u32 row_cells, u32 angle, i32 bin) {
  if (angle >= angle_count) return 0;
  const u32 cell = (u32)(bin - angles[3 * angle + 2]);
  return cell < row_cells ? votes[angle * row_cells + cell] : 0;
}

// A thread takes a cell. The threshold is a little below the one that the host will work out, and
// from `least` to `most`. Peaks beyond the list's room are only counted.
KERNEL hough_peaks(GLOBAL const i32* RESTRICT votes, GLOBAL const i32* RESTRICT angles,
                   GLOBAL u32* list, u32 angle_count, u32 row_cells, i32 lowest_bin, i32 bin_count,
                   u32 tried, u32 run, i32 least, i32 most, u32 room) {
  GROUP_MEMORY u32 busiest[MOST_TRIED];
  GROUP_MEMORY float levels[MOST_TRIED];
  if (LOCAL_ID < tried) busiest[LOCAL_ID] = list[2 + LOCAL_ID];
  GROUP_BARRIER();
  if (LOCAL_ID < tried) {
    const u32 own = busiest[LOCAL_ID];
    u32 rank = 0;
    for (u32 at = 0; at < tried; ++at)
      rank += busiest[at] < own || (busiest[at] == own && at < LOCAL_ID);
    levels[rank] = (float)own / (float)run;
  }
  GROUP_BARRIER();
  const float busy = levels[tried * 7 / 8];
  const float diagonal = 1.4142135f * levels[tried / 2];
  const float stands_out = 0.999f * fmax(busy + 5 * sqrt(busy), diagonal + 3 * sqrt(diagonal));
  const i32 threshold = stands_out < (float)least  ? least
                        : stands_out < (float)most ? (i32)stands_out
                                                   : most;

  const u32 at = GROUP_ID * GROUP_SIZE + LOCAL_ID;
  if (at >= angle_count * row_cells || votes[at] <= threshold) return;
  const i32 own = votes[at];
  const u32 angle = at / row_cells;
  const i32 bin = angles[3 * angle + 2] + (i32)(at % row_cells);
#define BESIDE(angle, bin) votes_at(votes, angles, angle_count, row_cells, angle, bin)
  if (bin < lowest_bin || bin >= lowest_bin + bin_count || own <= BESIDE(angle, bin - 1) ||
      own < BESIDE(angle, bin + 1) || own <= BESIDE(angle - 1, bin) || own < BESIDE(angle + 1, bin))
    return;
  const u32 place = ATOMIC_ADD(&list[0], 1u);
  if (place >= room) return;
  list[HEADER + 3 * place] = (u32)own;
  list[HEADER + 3 * place + 1] = angle;
  list[HEADER + 3 * place + 2] = (u32)bin;
}
