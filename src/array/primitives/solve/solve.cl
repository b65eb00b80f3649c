// Gaussian elimination with partial pivoting. `work` has each system's matrix and its right-hand
// sides as one of `size` rows and `width` columns, by rows, or by columns for a library.

#define SLOT ((first_group + GROUP_ID) * GROUP_SIZE + LOCAL_ID)
#define IN_WORK(system, row, column) \
  work[(system) * size * width + (by_columns ? (column) * size + (row) : (row) * width + (column))]

KERNEL solve_join(GLOBAL const double* RESTRICT matrices, i64 matrices_first,
                  GLOBAL const double* RESTRICT sides, i64 sides_first,
                  GLOBAL double* RESTRICT work, i64 systems, i64 size, i64 width, i64 by_columns,
                  i64 first_group) {
  const i64 line = SLOT / width;
  const i64 column = SLOT % width;
  if (line >= systems * size) return;
  IN_WORK(line / size, line % size, column) =
      column < size ? matrices[matrices_first + line * size + column]
                    : sides[sides_first + line * (width - size) + column - size];
}

KERNEL solve_take(GLOBAL const double* RESTRICT work, GLOBAL double* RESTRICT answers,
                  i64 answers_first, i64 systems, i64 size, i64 width, i64 by_columns,
                  i64 first_group) {
  const i64 line = SLOT / (width - size);
  if (line >= systems * size) return;
  const double answer = IN_WORK(line / size, line % size, size + SLOT % (width - size));
  answers[answers_first + SLOT] =
      by_columns ? answer : answer / IN_WORK(line / size, line % size, line % size);
}

// The first `size` steps clear a column below the diagonal, and the rest one above it, from the
// last. A team of 2^team_bits threads has a system. Teams in `shares` groups can share one too, but
// only in a launch of one step that finds no pivot.
KERNEL solve_steps(GLOBAL double* work, GLOBAL i32* singular, i64 systems, i64 all_rows,
                   i64 all_columns, i64 first_step, i64 end_step, i64 team_bits, i64 shares,
                   i64 finds_pivots, i64 eliminates) {
  GROUP_MEMORY double magnitudes[GROUP_SIZE];
  GROUP_MEMORY u32 candidates[GROUP_SIZE];
  const u32 size = (u32)all_rows;
  const u32 width = (u32)all_columns;
  const u32 team = 1u << (u32)team_bits;
  const u32 place = LOCAL_ID & (team - 1);
  const i64 system = ((i64)(GROUP_ID / (u32)shares) * GROUP_SIZE + LOCAL_ID) >> team_bits;
  GLOBAL double* own = work + LESSER(system, systems - 1) * size * width;
  for (u32 step = (u32)first_step; step < end_step; ++step) {
    const bool pivots = finds_pivots && step < size && system < systems;
    double largest = -1;
    u32 best = step;
    for (u32 row = step + place; pivots && row < size; row += team) {
      const double magnitude = fabs(own[row * width + step]);
      best = magnitude > largest ? row : best;
      largest = magnitude > largest ? magnitude : largest;
    }
    magnitudes[LOCAL_ID] = largest;
    candidates[LOCAL_ID] = best;
    GROUP_BARRIER();
    for (u32 at = 0; pivots && at < LESSER(team, size - step); ++at) {
      const double magnitude = magnitudes[LOCAL_ID - place + at];
      const u32 row = candidates[LOCAL_ID - place + at];
      best = magnitude > largest || (magnitude == largest && row < best) ? row : best;
      largest = GREATER(magnitude, largest);
    }
    for (u32 column = step + place; pivots && column < width; column += team) {
      const double moved = own[best * width + column];
      own[best * width + column] = own[step * width + column];
      own[step * width + column] = moved;
    }
    GROUP_BARRIER();
    if (pivots && place == 0 && own[step * width + step] == 0) singular[system] = 1;
    for (u32 row = step + 1 + place; pivots && row < size; row += team)
      own[row * width + step] /= own[step * width + step];
    GROUP_BARRIER();

    const bool is_forward = step < size;
    const u32 pivot = is_forward ? step : 2 * size - 1 - step;
    const u32 left = is_forward ? step + 1 : size;
    const u32 rows = eliminates && system < systems ? (is_forward ? size - left : pivot) : 0;
    for (u32 at = GROUP_ID % (u32)shares * team + place; at < rows * (width - left);
         at += (u32)shares * team) {
      const u32 row = (is_forward ? left : 0) + at / (width - left);
      const u32 column = left + at % (width - left);
      double entry = own[pivot * width + column];
      if (!is_forward) entry /= own[pivot * width + pivot];
      own[row * width + column] -= own[row * width + pivot] * entry;
    }
    GROUP_BARRIER();
  }
}
