// A thread for each fragment or trial, and a group for SPACING of them. lane_loops.h gives the
// records.

KERNEL match_fragments(GLOBAL const float* RESTRICT fragments, GLOBAL const float* RESTRICT targets,
                       GLOBAL const u32* RESTRICT starts, GLOBAL float* RESTRICT matches,
                       i64 first_start, i64 first_match, u32 count, i32 fragment_count, i32 zones,
                       i32 step) {
  for (u32 slot = LOCAL_ID; slot < SPACING; slot += GROUP_SIZE) {
    const u32 item = GROUP_ID * SPACING + slot;
    if (item >= count) return;
    real points[3 * FRAGMENT_POINTS];
    for (i32 at = 0; at < 3 * FRAGMENT_POINTS; ++at) {
      points[at] = targets[3 * ((i64)starts[first_start + item] + at / 3 * step) + at % 3];
    }
    centre_points(points);
    for (i32 zone = 0; zone < zones; ++zone) {
      GLOBAL float* match = matches + first_match + 2 * ((i64)item * zones + zone);
      real which;
      match[0] = closest_fragment(fragments, fragment_count * zone / zones,
                                  fragment_count * (zone + 1) / zones, points, &which);
      match[1] = which;
    }
  }
}

#define RECORD_FLOATS 18

KERNEL refine_trials(GLOBAL const float* RESTRICT query, GLOBAL const float* RESTRICT targets,
                     GLOBAL const float* RESTRICT records, GLOBAL float* RESTRICT results,
                     GLOBAL float* RESTRICT scratch, i64 first_record, i64 first_result,
                     i64 scratch_floats, u32 count, i32 columns, i32 most_rows, i32 rounds,
                     i32 steps) {
  for (u32 slot = LOCAL_ID; slot < SPACING; slot += GROUP_SIZE) {
    const u32 item = GROUP_ID * SPACING + slot;
    if (item >= count) return;
    GLOBAL const float* record = records + first_record + (i64)item * RECORD_FLOATS;
    GLOBAL const i32* whole = (GLOBAL const i32*)record;
    Trial trial;
    trial.query = query;
    trial.columns = columns;
    for (i32 at = 0; at < 12; ++at) trial.motion[at] = record[at];
    trial.scale = record[13];
    trial.reach = record[14];
    trial.rows = trial.length = whole[17];
    trial.target = scratch + SPACED(GROUP_ID * scratch_floats) + slot;
    trial.partners = trial.target + SPACED(3 * most_rows);
    trial.totals = trial.partners + SPACED(4 * most_rows);
    trial.turns = (GLOBAL bits*)(trial.totals + SPACED(columns));
    for (i32 at = 0; at < 3 * trial.rows; ++at)
      trial.target[SPACED(at)] = targets[3 * (i64)whole[16] + at];

    refine(&trial, rounds, steps, false);
    GLOBAL float* result = results + first_result + (i64)item * 13;
    for (i32 at = 0; at < 12; ++at) result[at] = trial.motion[at];
    result[12] = score_of(&trial, record[15]);
  }
}
