// The sums of a least-squares surface, in float64. src/ops/trend/sum_tasks.h gives their layout.

#define ROWS_AT_ONCE 8
#define POINTS_AT_ONCE 24
#define MOST_POWERS 81

// A group takes eight rows. A thread makes one sum for all of them, so that it reads the table
// once. The table has T_k for a column side by side, and the threads' reads of a height are one.
KERNEL trend_rows(GLOBAL const u8* RESTRICT heights, GLOBAL const double* RESTRICT weights,
                  GLOBAL const double* RESTRICT table, GLOBAL double* RESTRICT records,
                  i64 first_height, i64 first_weight, i64 first_record, i64 stride, double base,
                  u32 rows, u32 columns, u32 table_stride, u32 degree, u32 is_single,
                  u32 is_weighted) {
  const u32 powers = 2 * degree + 1;
  const u32 size = powers + degree + 3;
  const u32 top = GROUP_ID * ROWS_AT_ONCE;
  for (u32 entry = LOCAL_ID; entry < size; entry += GROUP_SIZE) {
    const u32 k = entry < powers ? entry : entry < size - 2 ? entry - powers : 0;
    double sums[ROWS_AT_ONCE];
    for (u32 at = 0; at < ROWS_AT_ONCE; ++at) sums[at] = 0;
    for (u32 column = 0; column < columns; ++column) {
      const double power = table[column * table_stride + k];
      for (u32 at = 0; at < ROWS_AT_ONCE; ++at) {
        const i64 cell = (top + at < rows ? top + at : top) * stride + column;
        const double height = (is_single ? ((GLOBAL const float*)heights)[first_height + cell]
                                         : ((GLOBAL const double*)heights)[first_height + cell]) -
                              base;
        const double weight = is_weighted ? weights[first_weight + cell] : 1;
        const double term = entry < powers      ? weight
                            : entry < size - 2  ? weight * height
                            : entry == size - 2 ? (weight > 0 ? 1 : 0)
                                                : weight * height * height;
        if (height - height == 0) sums[at] += term * power;
      }
    }
    for (u32 at = 0; at < ROWS_AT_ONCE && top + at < rows; ++at) {
      records[first_record + (i64)(top + at) * size + entry] = sums[at];
    }
  }
}

// A group makes one record. It puts a few points' polynomials in its memory, and each thread adds
// their products to its own entries.
KERNEL trend_points(GLOBAL const double* RESTRICT points, GLOBAL double* RESTRICT records,
                    i64 first_number, i64 first_record, i64 count, double origin_x, double scale_x,
                    double origin_y, double scale_y, double base, u32 points_in_record,
                    u32 degree_x, u32 degree_y) {
  GROUP_MEMORY double powers[2][POINTS_AT_ONCE][MOST_POWERS];
  GROUP_MEMORY double heights[POINTS_AT_ONCE];
  const u32 wide = 2 * degree_x + 1;
  const u32 weight_sums = wide * (2 * degree_y + 1);
  const u32 size = weight_sums + (degree_x + 1) * (degree_y + 1) + 2;
  GLOBAL double* record = records + first_record + (i64)GROUP_ID * size;
  const i64 begin = (i64)GROUP_ID * points_in_record;
  const i64 end = begin + points_in_record < count ? begin + points_in_record : count;
  for (u32 entry = LOCAL_ID; entry < size; entry += GROUP_SIZE) record[entry] = 0;

  for (i64 first = begin; first < end; first += POINTS_AT_ONCE) {
    const u32 batch = end - first < POINTS_AT_ONCE ? (u32)(end - first) : POINTS_AT_ONCE;
    for (u32 job = LOCAL_ID; job < 2 * batch; job += GROUP_SIZE) {
      GLOBAL const double* point = points + first_number + 4 * (first + job / 2);
      const u32 is_y = job % 2;
      const double u = is_y ? (point[1] - origin_y) / scale_y : (point[0] - origin_x) / scale_x;
      double power = is_y ? point[3] : 1;  // The weight goes with y.
      double next = power * u;
      for (u32 k = 0; k <= 2 * (is_y ? degree_y : degree_x); ++k) {
        powers[is_y][job / 2][k] = power;
        const double after = 2 * u * next - power;
        power = next;
        next = after;
      }
      if (is_y) heights[job / 2] = point[2] - base;
    }
    GROUP_BARRIER();
    for (u32 entry = LOCAL_ID; entry < size; entry += GROUP_SIZE) {
      const bool is_weight = entry < weight_sums;
      const u32 own = is_weight ? entry : entry < size - 2 ? entry - weight_sums : 0;
      const u32 width = is_weight ? wide : degree_x + 1;
      double sum = 0;
      for (u32 at = 0; at < batch; ++at) {
        const double factor = is_weight          ? 1
                              : entry < size - 1 ? heights[at]
                                                 : heights[at] * heights[at];
        sum += powers[0][at][own % width] * powers[1][at][own / width] * factor;
      }
      record[entry] += entry == size - 2 ? batch : sum;
    }
    GROUP_BARRIER();
  }
}
