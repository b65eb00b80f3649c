// lane_loops.h gives the records.

// A thread for each fragment.
KERNEL match_fragments(GLOBAL const float* RESTRICT fragments, GLOBAL const float* RESTRICT targets,
                       GLOBAL const u32* RESTRICT starts, GLOBAL float* RESTRICT matches,
                       i64 first_start, i64 first_match, u32 count, i32 fragment_count, i32 zones,
                       i32 step) {
  const u32 item = GROUP_ID * GROUP_SIZE + LOCAL_ID;
  if (item >= count) return;
  real points[3 * FRAGMENT_POINTS];
  UNROLLED for (i32 at = 0; at < 3 * FRAGMENT_POINTS; ++at) {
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

// The rest is refinement-inl.h with a subgroup for each trial. Each lane has a block of the query's
// columns, and its k-th lies at [k][lane] of the query and of the totals.

#define RECORD_FLOATS 18
#define LANES 32
#define CELLS_IN_WORD 16

typedef PACK_OF(float, 4) Point;

// A lane's cells of one row, from the totals on their left and above that. A word of turns has
// whether each beats the cell on its left, and 16 bits up whether it does so as a pair.
FUNCTION float fill_cells(const Trial* trial, i32 row, GLOBAL const Point* query,
                          GLOBAL float* totals, GLOBAL u32* turns, i32 cells, float left,
                          float diagonal) {
  float terms[4];
  set_row_terms(trial, row, terms);
  u32 word = 0;
  for (i32 k = 0; k < cells; ++k) {
    const Point q = query[k * LANES];
    const float above = totals[k * LANES];
    const float paired = diagonal + rough_inverse(spread_of(terms, q.at));
    const float best = larger(paired, above);
    word |= ((best > left ? 1u : 0u) | (paired > above ? 0x10000u : 0u)) << k % CELLS_IN_WORD;
    totals[k * LANES] = left = larger(best, left);
    diagonal = above;
    if (k % CELLS_IN_WORD < CELLS_IN_WORD - 1 && k < cells - 1) continue;
    turns[k / CELLS_IN_WORD * LANES] = word;
    word = 0;
  }
  return left;
}

FUNCTION void trace_back(const Trial* trial, GLOBAL const u32* turns, i32 columns, i32 block,
                         i32 words) {
  i32 lane = (columns - 1) / block;
  i32 k = (columns - 1) % block;
  for (i32 row = trial->rows - 1; row >= 0; --row) {
    i32 partner = -1;
    for (u32 stops = 0; stops == 0 && lane >= 0;) {
      const u32 word = turns[((i64)(row + lane) * words + k / CELLS_IN_WORD) * LANES + lane];
      stops = word & ((2u << k % CELLS_IN_WORD) - 1);
      const i32 bit = 31 - (i32)LEADING_ZEROS(stops);
      k += bit - k % CELLS_IN_WORD;
      if (stops != 0 && (word >> (16 + bit) & 1) != 0) partner = lane * block + k--;
      if (k >= 0) continue;
      k = block - 1;
      --lane;
    }
    trial->partners[4 * row + 3] = (float)partner;
  }
}

// The lanes weigh 32 rows at a time, and then each adds up one kind of summand. With a
// `score_scale`, the first sum is the score.
FUNCTION void sum_rows(const Trial* trial, float score_scale, bool is_score,
                       IN_GROUP_MEMORY float* staged, float* sums) {
  IN_GROUP_MEMORY float* own = staged + LANE_ID * (LANES + 1);
  float sum = LANE_ID == 0 && !is_score ? LEAST_WEIGHT : 0.0F;
  for (i32 first = 0; first < trial->rows; first += LANES) {
    const i32 count = trial->rows - first < LANES ? trial->rows - first : LANES;
    if ((i32)LANE_ID < count && is_score) {
      float p[3];
      float gap[4];
      staged[LANE_ID] = term_of(trial, first + (i32)LANE_ID, score_scale, p, gap);
    } else if ((i32)LANE_ID < count) {
      set_summands(trial, first + (i32)LANE_ID, sums);
      UNROLLED for (u32 at = 0; at < SUMS; ++at) staged[at * (LANES + 1) + LANE_ID] = sums[at];
    }
    SUBGROUP_BARRIER();
    for (i32 at = 0; LANE_ID < (is_score ? 1 : SUMS) && at < count; ++at) sum += own[at];
    SUBGROUP_BARRIER();
  }
  staged[LANE_ID] = sum;
  SUBGROUP_BARRIER();
  UNROLLED for (u32 at = 0; at < SUMS; ++at) sums[at] = staged[at];
  SUBGROUP_BARRIER();
}

KERNEL refine_trials(GLOBAL const Point* RESTRICT query, GLOBAL const float* RESTRICT targets,
                     GLOBAL const float* RESTRICT records, GLOBAL float* RESTRICT results,
                     GLOBAL float* scratch, i64 first_record, i64 first_result, i64 scratch_floats,
                     i32 columns, i32 rounds, i32 steps) {
  GROUP_MEMORY float staged[SUMS * (LANES + 1)];
  EXCHANGE_MEMORY(float);
  GLOBAL const float* record = records + first_record + (i64)GROUP_ID * RECORD_FLOATS;
  const i32 lane = (i32)LANE_ID;
  const i32 block = (columns + LANES - 1) / LANES;
  const i32 words = (block + CELLS_IN_WORD - 1) / CELLS_IN_WORD;
  const i32 cells = columns - lane * block < block ? columns - lane * block : block;
  Trial trial;
  UNROLLED for (i32 at = 0; at < 12; ++at) trial.motion[at] = record[at];
  trial.scale = record[13];
  trial.reach = record[14];
  trial.target = targets + 3 * (i64)WORD_OF(record[16]);
  trial.rows = WORD_OF(record[17]);
  GLOBAL float* totals = scratch + GROUP_ID * scratch_floats;
  GLOBAL u32* turns = (GLOBAL u32*)totals + block * LANES;
  trial.partners = (GLOBAL float*)turns + (i64)(trial.rows + LANES) * words * LANES;

  float sums[SUMS];
  for (i32 done = 0; done < rounds; ++done) {
    // A wavefront: each lane is a row behind the one before it.
    for (i32 k = 0; k < cells; ++k) totals[k * LANES + lane] = 0;
    float last = 0;
    float diagonal = 0;
    for (i32 front = 0; front < trial.rows + (columns - 1) / block; ++front) {
      float left = last;
      SUBGROUP_SHUFFLE(float, left, (LANE_ID + LANES - 1) % LANES);
      if (lane == 0) left = 0;
      if (front >= lane && front - lane < trial.rows) {
        last = fill_cells(&trial, front - lane, query + lane, totals + lane,
                          turns + (i64)front * words * LANES + lane, cells, left, diagonal);
        diagonal = left;
      }
    }
    SUBGROUP_BARRIER();
    if (lane == 0) trace_back(&trial, turns, columns, block, words);
    SUBGROUP_BARRIER();
    for (i32 row = lane; row < trial.rows; row += LANES) {
      const float partner = trial.partners[4 * row + 3];
      const i32 column = partner < 0 ? 0 : (i32)partner;
      Point point = query[column % block * LANES + column / block];
      point.at[3] = partner;
      STORE_PACK(Point, trial.partners + 4 * row, point);
    }
    for (i32 step = 0; step < steps; ++step) {
      sum_rows(&trial, 0, false, staged, sums);
      improve_motion(&trial, sums);
    }
  }
  sum_rows(&trial, record[15], true, staged, sums);
  GLOBAL float* result = results + first_result + (i64)GROUP_ID * 13;
  if (lane > 0) return;
  UNROLLED for (i32 at = 0; at < 12; ++at) result[at] = trial.motion[at];
  result[12] = sums[0];
}
