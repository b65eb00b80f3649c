// Refines a trial in each SIMD lane; align.cl gives the same bits with a subgroup for each. Include
// it once for each SIMD target, after trials.cl.

struct LaneTrials : Trial {
  const float* query;  // x, y, z and their sum of squares.
  i32 columns;         // The query's residues.
  word length;
  real* totals;  // 1 for each column.
  bits* turns;   // 2 for each row and 32 columns.
};

FUNCTION bits shifted_in(bits flags, word mask) {
  return flags + flags - (bits)mask;
}

// The best order-keeping pairs under the motion, by dynamic programming with free gaps. A cell
// keeps two bits: whether it beats the cell on its left, and whether it does so as a pair.
FUNCTION void fill_turns(const LaneTrials* trial, bool is_precise) {
  const real zero = {0};
  const bits none = {0};
  const i32 columns = trial->columns;
  const real limit = trial->reach + trial->scale;
  const float* query = trial->query;
  real* totals = trial->totals;
  bits* turns = trial->turns;
  for (i32 column = 0; column < columns; ++column) totals[column] = zero;
  for (i32 row = 0; row < trial->rows; ++row) {
    real terms[4];
    set_row_terms(trial, row, terms);
    real left = zero;
    real diagonal = zero;
    for (i32 first = 0; first < columns; first += 32, turns += 2) {
      const i32 end = first + 32 < columns ? first + 32 : columns;
      bits stops = none;
      bits pairs = none;
      for (i32 column = first; column < end; ++column) {
        const real spread = spread_of(terms, query + 4 * column);
        const real gain = !is_precise      ? rough_inverse(spread)
                          : spread < limit ? inverse_of(spread)
                                           : zero;
        const real above = totals[column];
        const real paired = diagonal + gain;
        const real best = larger(paired, above);
        pairs = shifted_in(pairs, paired > above);
        stops = shifted_in(stops, best > left);
        totals[column] = left = larger(best, left);
        diagonal = above;
      }
      turns[0] = stops << (first + 32 - end);
      turns[1] = pairs << (first + 32 - end);
    }
  }
}

FUNCTION void trace_back(const LaneTrials* trial) {
  const i32 words = (trial->columns + 31) / 32;
  i32 columns[LANES];
  for (u32 lane = 0; lane < LANES; ++lane) columns[lane] = trial->columns - 1;
  for (i32 row = trial->rows - 1; row >= 0; --row) {
    const bits* turns = trial->turns + (i64)row * words * 2;
    for (u32 lane = 0; lane < LANES; ++lane) {
      i32 column = row < trial->length[lane] ? columns[lane] : -1;
      i32 is_pair = 0;
      while (column >= 0) {
        const i32 at = column >> 5;
        const u32 stops = turns[2 * at][lane] >> (31 - (column & 31));
        if (stops == 0) {
          columns[lane] = column = 32 * at - 1;
          continue;
        }
        column -= std::countr_zero(stops);
        is_pair = (i32)(turns[2 * at + 1][lane] >> (31 - (column & 31)) & 1);
        columns[lane] = column - is_pair;
        break;
      }
      const i32 partner = column * is_pair;
      UNROLLED for (i32 axis = 0; axis < 3; ++axis) {
        trial->partners[4 * row + axis][lane] = trial->query[4 * partner + axis];
      }
      trial->partners[4 * row + 3][lane] = (float)(partner + is_pair - 1);
    }
  }
}

FUNCTION real score_of(const LaneTrials* trial, real scale) {
  real score = {0};
  real p[3];
  real gap[4];
  for (i32 row = 0; row < trial->rows; ++row) score += term_of(trial, row, scale, p, gap);
  return score;
}

FUNCTION void take_step(LaneTrials* trial) {
  real sums[SUMS] = {};
  sums[0] += LEAST_WEIGHT;
  for (i32 row = 0; row < trial->rows; ++row) {
    real summands[SUMS];
    set_summands(trial, row, summands);
    _Pragma("GCC unroll 17") for (i32 at = 0; at < SUMS; ++at) sums[at] += summands[at];
  }
  improve_motion(trial, sums);
}

FUNCTION void refine(LaneTrials* trial, i32 rounds, i32 steps, bool is_precise) {
  for (i32 done = 0; done < rounds; ++done) {
    // Each call is compiled for its own constant.
    if (is_precise) {
      fill_turns(trial, true);
    } else {
      fill_turns(trial, false);
    }
    trace_back(trial);
    for (i32 step = 0; step < steps; ++step) take_step(trial);
  }
}
