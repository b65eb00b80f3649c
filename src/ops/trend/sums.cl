// The sums of a least-squares surface, in float64. src/ops/trend/sum_tasks.h gives their layout.
// To fill a device, a record is made in parts, which lie in a row and are then added.

#pragma inspan group_size 256

#define POWERS_AT_ONCE 8
#define STAGED_NUMBERS 3584
#define PLUS(x, y) ((x) + (y))

// A subgroup takes a part of a row, and its lanes the columns. They go along it once for every few
// powers, whose part of the table the group keeps in its memory. The table has T_k for a column
// side by side.
KERNEL trend_rows(GLOBAL const u8* RESTRICT heights, GLOBAL const double* RESTRICT weights,
                  GLOBAL const double* RESTRICT table, GLOBAL double* RESTRICT records,
                  i64 first_height, i64 first_weight, u32 parts, i64 stride, double base, u32 rows,
                  u32 columns, u32 table_stride, u32 degree, u32 is_single, u32 is_weighted) {
  GROUP_MEMORY double staged[POWERS_AT_ONCE][GROUP_THREADS + 2];
  EXCHANGE_MEMORY(double);
  const u32 powers = 2 * degree + 1;
  const u32 row = GROUP_ID / parts * SUBGROUPS + SUBGROUP_ID;
  const u32 part = GROUP_ID % parts;
  for (u32 first = 0; first < powers; first += POWERS_AT_ONCE) {
    // Of the weights, of the weighted heights, and then the count and the squares.
    double sums[2 * POWERS_AT_ONCE + 2];
    UNROLLED for (u32 at = 0; at < 2 * POWERS_AT_ONCE + 2; ++at) sums[at] = 0;
    for (u32 left = part * GROUP_SIZE; left < columns; left += parts * GROUP_SIZE) {
      const u32 wide = columns - left < GROUP_SIZE ? columns - left : GROUP_SIZE;
      for (u32 at = LOCAL_ID; at < wide * POWERS_AT_ONCE; at += GROUP_SIZE) {
        const u32 k = at % POWERS_AT_ONCE;
        const u32 column = at / POWERS_AT_ONCE;
        staged[k][column] =
            first + k < powers ? table[(left + column) * table_stride + first + k] : 0;
      }
      GROUP_BARRIER();
      const u32 turns = row < rows ? (wide + SUBGROUP_SIZE - 1 - LANE_ID) / SUBGROUP_SIZE : 0;
      UNROLLED_BY(4) for (u32 turn = 0; turn < turns; ++turn) {
        const u32 column = turn * SUBGROUP_SIZE + LANE_ID;
        const i64 cell = row * stride + left + column;
        const double given = (is_single ? ((GLOBAL const float*)heights)[first_height + cell]
                                        : ((GLOBAL const double*)heights)[first_height + cell]) -
                             base;
        const bool is_known = given - given == 0;
        const double height = is_known ? given : 0;
        const double weight = !is_known ? 0 : is_weighted ? weights[first_weight + cell] : 1;
        UNROLLED for (u32 k = 0; k < POWERS_AT_ONCE; ++k) {
          sums[k] = fma(weight, staged[k][column], sums[k]);
          sums[POWERS_AT_ONCE + k] =
              fma(weight * height, staged[k][column], sums[POWERS_AT_ONCE + k]);
        }
        sums[2 * POWERS_AT_ONCE] += weight > 0 ? 1 : 0;
        sums[2 * POWERS_AT_ONCE + 1] += weight * height * height;
      }
      GROUP_BARRIER();
    }
    UNROLLED for (u32 at = 0; at < 2 * POWERS_AT_ONCE + 2; ++at) {
      double sum = sums[at];
      SUBGROUP_REDUCE(double, sum, PLUS, SUBGROUP_SIZE);
      const u32 kind = at / POWERS_AT_ONCE;
      const u32 k = first + at % POWERS_AT_ONCE;
      const u32 start = kind == 0 ? 0 : kind == 1 ? powers : powers + degree + 1;
      if (LANE_ID == 0 && row < rows && k < (kind == 0 ? powers : kind == 1 ? degree + 1 : 2))
        records[((i64)row * parts + part) * (powers + degree + 3) + start + k] = sum;
    }
  }
}

// A group makes one part. It puts some points' polynomials in its memory, and each thread adds
// their products to its own entries. If entries are few, several threads share the points of each.
KERNEL trend_points(GLOBAL const double* RESTRICT points, GLOBAL double* RESTRICT records,
                    i64 first_number, i64 count, double origin_x, double scale_x, double origin_y,
                    double scale_y, double base, u32 points_in_part, u32 degree_x, u32 degree_y) {
  GROUP_MEMORY double staged[STAGED_NUMBERS];
  GROUP_MEMORY double shared_sums[GROUP_THREADS];
  const u32 wide = 2 * degree_x + 1;
  const u32 pitch = wide + 2 * degree_y + 2;  // The powers of x and of y, and the height.
  const u32 at_once = STAGED_NUMBERS / pitch;
  const u32 weight_sums = wide * (2 * degree_y + 1);
  const u32 size = weight_sums + (degree_x + 1) * (degree_y + 1) + 2;
  const u32 shares = size < GROUP_SIZE ? GROUP_SIZE / size : 1;
  GLOBAL double* record = records + (i64)GROUP_ID * size;
  const i64 begin = (i64)GROUP_ID * points_in_part;
  const i64 end = begin + points_in_part < count ? begin + points_in_part : count;
  shared_sums[LOCAL_ID] = 0;
  for (u32 entry = LOCAL_ID; entry < size; entry += GROUP_SIZE) record[entry] = 0;
  GROUP_BARRIER();

  for (i64 first = begin; first < end; first += at_once) {
    const u32 batch = end - first < at_once ? (u32)(end - first) : at_once;
    for (u32 job = LOCAL_ID; job < 2 * batch; job += GROUP_SIZE) {
      GLOBAL const double* point = points + first_number + 4 * (first + job / 2);
      const u32 is_y = job % 2;
      const double u = (point[is_y] - (is_y ? origin_y : origin_x)) / (is_y ? scale_y : scale_x);
      const double other = point[2 + is_y];
      double power = is_y ? other : 1;  // The weight goes with y.
      double next = power * u;
      for (u32 k = 0; k <= 2 * (is_y ? degree_y : degree_x); ++k) {
        staged[job / 2 * pitch + is_y * wide + k] = power;
        const double after = 2 * u * next - power;
        power = next;
        next = after;
      }
      if (!is_y) staged[job / 2 * pitch + pitch - 1] = other - base;
    }
    GROUP_BARRIER();
    for (u32 job = LOCAL_ID; job < size * shares; job += GROUP_SIZE) {
      const u32 entry = job % size;
      const bool is_weight = entry < weight_sums;
      const u32 own = is_weight ? entry : entry < size - 2 ? entry - weight_sums : 0;
      const u32 width = is_weight ? wide : degree_x + 1;
      double sum = 0;
      for (u32 at = job / size * pitch; at < batch * pitch; at += shares * pitch) {
        const double height = staged[at + pitch - 1];
        const double factor = is_weight ? 1 : entry < size - 1 ? height : height * height;
        sum += entry == size - 2
                   ? 1
                   : staged[at + own % width] * staged[at + wide + own / width] * factor;
      }
      if (shares > 1) {
        shared_sums[job] += sum;
      } else {
        record[entry] += sum;
      }
    }
    GROUP_BARRIER();
  }
  if (shares == 1 || LOCAL_ID >= size) return;
  double sum = 0;
  for (u32 share = 0; share < shares; ++share) sum += shared_sums[share * size + LOCAL_ID];
  record[LOCAL_ID] = sum;
}

KERNEL trend_add_parts(GLOBAL const double* RESTRICT given, GLOBAL double* RESTRICT records,
                       i64 first_record, i64 entries, u32 size, u32 parts) {
  const i64 at = (i64)GROUP_ID * GROUP_SIZE + LOCAL_ID;
  if (at >= entries) return;
  double sum = 0;
  for (u32 part = 0; part < parts; ++part)
    sum += given[(at / size * parts + part) * size + at % size];
  records[first_record + at] = sum;
}
