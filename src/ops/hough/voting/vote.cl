// Each group casts the votes of one batch of points at one angle. It counts in group memory and
// adds to the row once, unless the row is too long for that.

#define GROUP_CELLS 6144

typedef struct {
  float cosine;
  float sine;
  i32 first_bin;
} Angle;

FUNCTION i32 cell_of(u32 point, float cosine, float sine, i32 first_bin) {
  const float x = (float)(point & 0xFFFFu);
  const float y = (float)(point >> 16);
  return ROUND_TO_I32(x * cosine + y * sine) - first_bin;
}

KERNEL hough_vote(GLOBAL const Angle* angles, GLOBAL const u32* points, GLOBAL i32* votes,
                  u32 point_count, u32 batch_points, u32 batches, u32 row_cells) {
  GROUP_MEMORY i32 tally[GROUP_CELLS];
  const u32 angle = GROUP_ID / batches;
  const float cosine = angles[angle].cosine;
  const float sine = angles[angle].sine;
  const i32 first_bin = angles[angle].first_bin;
  GLOBAL i32* row = votes + angle * row_cells;
  const u32 begin = GROUP_ID % batches * batch_points;
  const u32 end = point_count - begin < batch_points ? point_count : begin + batch_points;
  const u32 group_cells = row_cells <= GROUP_CELLS ? row_cells : 0;

  for (u32 cell = LOCAL_ID; cell < group_cells; cell += GROUP_SIZE) tally[cell] = 0;
  GROUP_BARRIER();
  for (u32 at = begin + LOCAL_ID; at < end; at += GROUP_SIZE) {
    const i32 cell = cell_of(points[at], cosine, sine, first_bin);
    if (group_cells > 0) {
      ATOMIC_ADD(&tally[cell], 1);
    } else {
      ATOMIC_ADD(&row[cell], 1);
    }
  }
  GROUP_BARRIER();
  for (u32 cell = LOCAL_ID; cell < group_cells; cell += GROUP_SIZE) {
    if (tally[cell] != 0) ATOMIC_ADD(&row[cell], tally[cell]);
  }
}
