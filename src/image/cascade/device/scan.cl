// Finds the windows that a cascade may accept. The work is a list of bands, each some rows of one
// level's windows. The pyramid's pixels exist only in registers; each band's integrals are kept.
//
// The arithmetic is float and i32, so no float64 is needed. A tree whose way is in doubt by
// rounding gains its best, and the host decides on the few windows that pass every stage.

#define MOST_THREADS 256
#define MOST_WINDOWS 1024
#define TILTED 0x80000000u

typedef struct {
  // Where the band's share begins of what is counted over all bands.
  u32 first_row;
  u32 first_line;  // Of columns and diagonals.
  u32 first_window;
  u32 first_entry;  // Of each integral, whose rows have width + 1.
  u32 width;        // In pixels.
  u32 height;
  u32 across;  // Where its taps begin.
  u32 down;
  u32 step;
  u32 columns;  // Of windows.
} Band;

typedef struct {
  u32 words[16];
  float weights[3];
  float threshold;
  i32 children[2];
} Node;

typedef struct {
  i32 root;
  i32 best_gain;
} Tree;

typedef struct {
  u32 first_tree;
  u32 trees;
  i32 need;
} Stage;

#define BY_ROW 0
#define BY_LINE 1
#define BY_WINDOW 2

FUNCTION GLOBAL const Band* band_of(GLOBAL const Band* bands, u32 count, u32 field, u32 number) {
  u32 low = 0;
  while (count > 1) {
    const u32 lower_half = count / 2;
    GLOBAL const Band* band = bands + low + lower_half;
    const u32 first = field == BY_ROW    ? band->first_row
                      : field == BY_LINE ? band->first_line
                                         : band->first_window;
    if (first <= number) low += lower_half;
    count -= lower_half;
  }
  return bands + low;
}

// A tap has its first pixel in the low half, and in the high the weight of the next, which is 0 if
// there is none.
FUNCTION u32 blend(GLOBAL const u8* row, u32 tap) {
  const u32 weight = tap >> 16;
  return row[tap & 0xFFFFu] * (256 - weight) + row[(tap & 0xFFFFu) + (weight != 0)] * weight;
}

// A group resamples one row of a band, and writes its running sums and those of its squares.
// `image` begins with the source's row `top`.
KERNEL detect_rows(GLOBAL const u8* RESTRICT image, GLOBAL const u32* RESTRICT taps,
                   GLOBAL const Band* RESTRICT bands, GLOBAL u32* RESTRICT sums, u32 band_count,
                   u32 image_width, u32 top, u32 squares_at) {
  GROUP_MEMORY u32 plain[2][MOST_THREADS];
  GROUP_MEMORY u32 squared[2][MOST_THREADS];
  GLOBAL const Band* band = band_of(bands, band_count, BY_ROW, GROUP_ID);
  const u32 y = GROUP_ID - band->first_row;
  const u32 width = band->width;
  const u32 tap = taps[band->down + y];
  GLOBAL const u8* upper = image + ((tap & 0xFFFFu) - top) * image_width;
  GLOBAL const u8* lower = upper + (tap >> 16 != 0 ? image_width : 0);
  GLOBAL u32* row = sums + band->first_entry + (y + 1) * (width + 1);

  u32 plain_before = 0;
  u32 squared_before = 0;
  for (u32 first = 0; first < width; first += 4 * GROUP_SIZE) {
    const u32 x = first + 4 * LOCAL_ID;
    u32 pixels[4];
    u32 sum = 0;
    u32 square = 0;
    for (u32 at = 0; at < 4; ++at) {
      const u32 column = taps[band->across + (x + at < width ? x + at : 0)];
      pixels[at] = (blend(upper, column) * (256 - (tap >> 16)) +
                    blend(lower, column) * (tap >> 16) + 32768) >>
                   16;
      sum += pixels[at];
      square += pixels[at] * pixels[at];
    }
    u32 side = 0;
    plain[0][LOCAL_ID] = sum;
    squared[0][LOCAL_ID] = square;
    GROUP_BARRIER();
    for (u32 reach = 1; reach < GROUP_SIZE; reach *= 2) {
      const bool adds = LOCAL_ID >= reach;
      plain[1 - side][LOCAL_ID] =
          plain[side][LOCAL_ID] + (adds ? plain[side][LOCAL_ID - reach] : 0);
      squared[1 - side][LOCAL_ID] =
          squared[side][LOCAL_ID] + (adds ? squared[side][LOCAL_ID - reach] : 0);
      side = 1 - side;
      GROUP_BARRIER();
    }
    sum = plain_before + plain[side][LOCAL_ID] - sum;
    square = squared_before + squared[side][LOCAL_ID] - square;
    for (u32 at = 0; at < 4 && x + at < width; ++at) {
      sum += pixels[at];
      square += pixels[at] * pixels[at];
      row[x + at + 1] = sum;
      if (squares_at != 0) row[squares_at + x + at + 1] = square;
    }
    plain_before += plain[side][GROUP_SIZE - 1];
    squared_before += squared[side][GROUP_SIZE - 1];
    GROUP_BARRIER();
  }
}

// The tilted integral is the sum of the rows' running sums along the diagonal that rises to the
// right, less that along the one that rises to the left. A launch does one of the two, and a thread
// walks down one diagonal.
KERNEL detect_diagonals(GLOBAL const Band* RESTRICT bands, GLOBAL u32* RESTRICT sums,
                        u32 band_count, u32 lines, u32 tilted_at, u32 is_left) {
  const u32 end = lines < (GROUP_ID + 1) * MOST_THREADS ? lines : (GROUP_ID + 1) * MOST_THREADS;
  for (u32 line = GROUP_ID * MOST_THREADS + LOCAL_ID; line < end; line += GROUP_SIZE) {
    GLOBAL const Band* band = band_of(bands, band_count, BY_LINE, line);
    const u32 width = band->width;
    const u32 height = band->height;
    const u32 own = line - band->first_line;
    GLOBAL u32* row = sums + band->first_entry;
    u32 sum = 0;
    for (u32 y = 0; y <= height; ++y, row += width + 1) {
      const u32 x = is_left ? own + y - height : own - y;
      if (x > width) continue;
      if (y > 0 && x > is_left) sum += row[x - is_left];
      row[tilted_at + x] = is_left ? row[tilted_at + x] - sum : sum;
    }
  }
}

// A thread walks down one column, which turns running sums along rows into integrals.
KERNEL detect_columns(GLOBAL const Band* RESTRICT bands, GLOBAL u32* RESTRICT sums, u32 band_count,
                      u32 lines, u32 squares_at) {
  const u32 end = lines < (GROUP_ID + 1) * MOST_THREADS ? lines : (GROUP_ID + 1) * MOST_THREADS;
  for (u32 line = GROUP_ID * MOST_THREADS + LOCAL_ID; line < end; line += GROUP_SIZE) {
    GLOBAL const Band* band = band_of(bands, band_count, BY_LINE, line);
    const u32 width = band->width;
    const u32 height = band->height;
    const u32 x = line - band->first_line;
    if (x > width) continue;
    GLOBAL u32* entry = sums + band->first_entry + x;
    u32 sum = 0;
    u32 square = 0;
    // Eight rows are read before any is written, so that their reads overlap.
    for (u32 top = 0; top <= height; top += 8, entry += 8 * (width + 1)) {
      u32 plain[8];
      u32 squared[8];
      for (u32 y = 0; y < 8; ++y) {
        const bool is_inside = x > 0 && top + y > 0 && top + y <= height;
        plain[y] = is_inside ? entry[y * (width + 1)] : 0;
        squared[y] = is_inside && squares_at != 0 ? entry[y * (width + 1) + squares_at] : 0;
      }
      for (u32 y = 0; y < 8; ++y) {
        if (top + y > height) continue;
        entry[y * (width + 1)] = sum += plain[y];
        if (squares_at != 0) entry[y * (width + 1) + squares_at] = square += squared[y];
      }
    }
  }
}

FUNCTION u32 box_sum(GLOBAL const u32* window, u32 stride, GLOBAL const u32* corners) {
  u32 sum = 0;
  for (u32 at = 0; at < 4; ++at) {
    const u32 entry = window[(corners[at] >> 16 & 0x7FFFu) * stride + (corners[at] & 0xFFFFu)];
    sum += at == 0 || at == 3 ? entry : 0 - entry;
  }
  return sum;
}

// 0 for left, 1 for right, 2 for either.
FUNCTION u32 haar_side(GLOBAL const Node* node, GLOBAL const u32* window, u32 stride,
                       float contrast) {
  float value = node->weights[0] * (float)box_sum(window, stride, node->words) +
                node->weights[1] * (float)box_sum(window, stride, node->words + 4);
  if (node->weights[2] != 0.0f) {
    value += node->weights[2] * (float)box_sum(window, stride, node->words + 8);
  }
  const float limit = node->threshold * contrast;
  const float doubt = 2e-6f * fabs(limit) + 1e-28f;
  return value < limit - doubt ? 0 : value > limit + doubt ? 1 : 2;
}

FUNCTION u32 lbp_side(GLOBAL const Node* node, GLOBAL const u32* window, u32 stride) {
  u32 cells[3][3];
  u32 above[3];
  for (u32 y = 0; y < 4; ++y) {
    GLOBAL const u32* line = window + (node->words[4 + y] >> 16) * stride;
    u32 left = line[node->words[0]];
    for (u32 x = 0; x < 3; ++x) {
      const u32 right = line[node->words[x + 1]];
      if (y > 0) cells[y - 1][x] = right - left - above[x];
      above[x] = right - left;
      left = right;
    }
  }
  const u32 centre = cells[1][1];
  const u32 code = (cells[0][0] >= centre) << 7 | (cells[0][1] >= centre) << 6 |
                   (cells[0][2] >= centre) << 5 | (cells[1][2] >= centre) << 4 |
                   (cells[2][2] >= centre) << 3 | (cells[2][1] >= centre) << 2 |
                   (cells[2][0] >= centre) << 1 | (cells[1][0] >= centre);
  return 1 - (node->words[8 + code / 32] >> code % 32 & 1u);
}

// The inner pixels' standard deviation times their number, or 0 if it is certainly too low.
FUNCTION float contrast_of(GLOBAL const u32* window, u32 stride, u32 squares_at, u32 width,
                           u32 height) {
  GLOBAL const u32* top = window + stride + 1;
  GLOBAL const u32* bottom = top + (height - 2) * stride;
  const u32 right = width - 2;
  const i64 sum = top[0] - top[right] - bottom[0] + bottom[right];
  const i64 squares =
      top[squares_at] - top[squares_at + right] - bottom[squares_at] + bottom[squares_at + right];
  const float area = (float)(right * (height - 2));
  const float contrast = sqrt((float)(squares * (right * (height - 2)) - sum * sum));
  return contrast > 9.999f * area ? contrast : 0.0f;
}

// A group takes `batch` windows at a time through some stages, and closes the ranks after each. As
// its windows get fewer, more threads share the trees of each. Those that are left join `to`, whose
// first word counts them. The windows are all there are if `stage` is 0, else those of `from`.
KERNEL detect_stages(GLOBAL const u32* RESTRICT sums, GLOBAL const Band* RESTRICT bands,
                     GLOBAL const Node* RESTRICT nodes, GLOBAL const Tree* RESTRICT trees,
                     GLOBAL const Stage* RESTRICT stages, GLOBAL const u32* RESTRICT from,
                     GLOBAL u32* RESTRICT to, u32 band_count, u32 windows, u32 batch, u32 groups,
                     u32 first_stage, u32 end_stage, u32 window_size, u32 squares_at,
                     u32 tilted_at) {
  GROUP_MEMORY u32 origins[MOST_WINDOWS];
  GROUP_MEMORY u32 strides[MOST_WINDOWS];
  GROUP_MEMORY float contrasts[MOST_WINDOWS];
  GROUP_MEMORY i32 gains[MOST_WINDOWS];
  GROUP_MEMORY u32 ranks[2][MOST_WINDOWS];
  GROUP_MEMORY u32 counts[2];
  const u32 listed = first_stage > 0;
  const u32 count = listed ? from[0] : windows;
  for (u32 first = GROUP_ID * batch; first < count; first += groups * batch) {
    if (LOCAL_ID == 0) counts[0] = 0;
    GROUP_BARRIER();
    for (u32 at = LOCAL_ID; at < batch && first + at < count; at += GROUP_SIZE) {
      const u32 number = listed ? from[1 + first + at] : first + at;
      GLOBAL const Band* band = band_of(bands, band_count, BY_WINDOW, number);
      const u32 inside = number - band->first_window;
      const u32 stride = band->width + 1;
      const u32 origin = band->first_entry +
                         (inside / band->columns * stride + inside % band->columns) * band->step;
      const float contrast = squares_at == 0
                                 ? 1.0f
                                 : contrast_of(sums + origin, stride, squares_at,
                                               window_size & 0xFFFFu, window_size >> 16);
      origins[at] = origin;
      strides[at] = stride;
      contrasts[at] = contrast;
      gains[at] = 0;
      if (contrast > 0.0f) ranks[0][ATOMIC_ADD(&counts[0], 1u)] = at;
    }
    GROUP_BARRIER();

    u32 side = 0;
    u32 alive = counts[0];
    for (u32 stage = first_stage; stage < end_stage && alive > 0; ++stage) {
      const u32 tree_count = stages[stage].trees;
      GLOBAL const Tree* own_trees = trees + stages[stage].first_tree;
      const u32 shares = alive < GROUP_SIZE ? GROUP_SIZE / alive : 1;
      if (LOCAL_ID == 0) counts[1 - side] = 0;
      for (u32 job = LOCAL_ID; job < alive * shares; job += GROUP_SIZE) {
        const u32 at = ranks[side][job % alive];
        GLOBAL const u32* window = sums + origins[at];
        const u32 stride = strides[at];
        const float contrast = contrasts[at];
        i32 gain = 0;
        for (u32 tree = job / alive; tree < tree_count; tree += shares) {
          i32 next = own_trees[tree].root;
          while (next >= 0) {
            GLOBAL const Node* node = nodes + next;
            const u32 way =
                squares_at == 0
                    ? lbp_side(node, window, stride)
                    : haar_side(node, window + (node->words[0] & TILTED ? tilted_at : 0), stride,
                                contrast);
            next = way == 2 ? ~own_trees[tree].best_gain : node->children[way];
          }
          gain += ~next;
        }
        ATOMIC_ADD(&gains[at], gain);
      }
      GROUP_BARRIER();
      for (u32 rank = LOCAL_ID; rank < alive; rank += GROUP_SIZE) {
        const u32 at = ranks[side][rank];
        if (gains[at] >= stages[stage].need)
          ranks[1 - side][ATOMIC_ADD(&counts[1 - side], 1u)] = at;
        gains[at] = 0;
      }
      GROUP_BARRIER();
      side = 1 - side;
      alive = counts[side];
    }

    if (LOCAL_ID == 0) origins[0] = alive > 0 ? ATOMIC_ADD(to, alive) : 0;
    GROUP_BARRIER();
    for (u32 rank = LOCAL_ID; rank < alive; rank += GROUP_SIZE) {
      const u32 at = ranks[side][rank];
      to[1 + origins[0] + rank] = listed ? from[1 + first + at] : first + at;
    }
    GROUP_BARRIER();
  }
}
