// Each group casts the votes of one batch of points at one angle. It counts in group memory and
// adds to the row once, unless the row is too long for that. A list that hough_list has made begins
// with its count.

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

// A group appends the set pixels of one row, in no order.
KERNEL hough_list(GLOBAL const u8* mask, GLOBAL u32* list, u32 width) {
  GROUP_MEMORY u32 found[2];
  if (LOCAL_ID == 0) found[0] = 0;
  GROUP_BARRIER();
  GLOBAL const u8* row = mask + GROUP_ID * width;
  u32 own = 0;
  for (u32 x = LOCAL_ID; x < width; x += GROUP_SIZE) own += row[x] != 0;
  u32 next = ATOMIC_ADD(&found[0], own);
  GROUP_BARRIER();
  if (LOCAL_ID == 0) found[1] = ATOMIC_ADD(list, found[0]);
  GROUP_BARRIER();
  for (u32 x = LOCAL_ID; x < width; x += GROUP_SIZE) {
    if (row[x] != 0) list[1 + found[1] + next++] = GROUP_ID << 16 | x;
  }
}

KERNEL hough_vote(GLOBAL const Angle* angles, GLOBAL const u32* list, GLOBAL i32* votes,
                  u32 given_count, u32 is_listed, u32 batches, u32 row_cells) {
  GROUP_MEMORY i32 tally[GROUP_CELLS];
  GLOBAL const u32* points = list + is_listed;
  const u32 point_count = is_listed ? list[0] : given_count;
  const u32 batch_points = (point_count + batches - 1) / batches;
  const u32 angle = GROUP_ID / batches;
  const float cosine = angles[angle].cosine;
  const float sine = angles[angle].sine;
  const i32 first_bin = angles[angle].first_bin;
  GLOBAL i32* row = votes + angle * row_cells;
  const u32 begin = GROUP_ID % batches * batch_points;
  const u32 end = point_count < begin + batch_points ? point_count : begin + batch_points;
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
