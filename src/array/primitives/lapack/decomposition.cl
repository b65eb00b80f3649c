// What lies around a library's decomposition of one matrix.

#define SLOT ((first_group + GROUP_ID) * GROUP_SIZE + LOCAL_ID)

// `to` is by rows. It has zeros above the diagonal if `side` is 1, and below it if that is -1.
KERNEL decomposition_copy(GLOBAL const double* RESTRICT from, i64 from_first, i64 row_step,
                          i64 column_step, GLOBAL double* RESTRICT to, i64 to_first, i64 rows,
                          i64 columns, i64 side, i64 first_group) {
  const i64 row = SLOT / columns;
  const i64 column = SLOT % columns;
  if (row >= rows) return;
  to[to_first + SLOT] =
      (column - row) * side > 0 ? 0 : from[from_first + row * row_step + column * column_step];
}

KERNEL decomposition_check(GLOBAL const double* RESTRICT matrix, i64 count,
                           GLOBAL i32* RESTRICT status, i64 first_group) {
  if (SLOT < count && !isfinite(matrix[SLOT])) status[0] = 1;
}

// From the LU factors, whose pivots count from 1.
KERNEL decomposition_determinant(GLOBAL const double* RESTRICT factors,
                                 GLOBAL const i32* RESTRICT pivots, i64 size,
                                 GLOBAL double* RESTRICT signs, i64 signs_first,
                                 GLOBAL double* RESTRICT logarithms, i64 logarithms_first,
                                 i64 first_group) {
  if (SLOT > 0) return;
  double turn = 1;
  double logarithm = 0;
  bool is_singular = false;
  for (i64 at = 0; at < size; ++at) {
    const double pivot = factors[at * (size + 1)];
    is_singular = is_singular || pivot == 0;
    turn *= isnan(pivot) ? pivot : ((pivot < 0) == (pivots[at] == at + 1) ? -1.0 : 1.0);
    logarithm += log(fabs(pivot));
  }
  signs[signs_first] = is_singular ? 0 : turn;
  logarithms[logarithms_first] = is_singular ? log(0.0) : logarithm;
}
