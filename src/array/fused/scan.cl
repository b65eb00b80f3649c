// A line is one column of one tile, and a team of 2^team_bits threads goes along it, each taking a
// run at a time. Values pass through group memory both ways, so that neighbouring threads touch
// neighbouring addresses. ReduceSettings has the order of the folds; unless IS_NESTED, a team is
// one thread. With `gives_totals` it writes only the lines' totals, which it otherwise reads.

#define RUN 8u
#define SEGMENT 16u
#define SEGMENTS (GROUP_SIZE / SEGMENT)

// The gaps keep threads that are a run or a line apart in different banks.
#define STAGED_AT(line, row) ((line) * ((RUN + 1) * team + IS_NESTED) + (row) + (row) / RUN)
#define STAGED(line, row) staged[STAGED_AT(line, row)]

KERNEL scan(GLOBAL Output* RESTRICT output, i64 origin, i64 first, i64 count, i64 length, i64 inner,
            i64 tile, i64 tiles, GLOBAL Total* totals, i64 totals_origin, u32 team_bits,
            u32 gives_totals, INPUTS(RESTRICT)) {
  GROUP_MEMORY Total staged[(RUN + 1) * GROUP_SIZE + SEGMENTS];
  GROUP_MEMORY Total runs[GROUP_SIZE + SEGMENTS];
  GROUP_MEMORY Total segments[SEGMENTS];
  GROUP_MEMORY Total befores[GROUP_SIZE];
  const u32 team = 1u << team_bits;
  const u32 lines = GROUP_SIZE >> team_bits;
  const u32 span = RUN * team;
  const u32 own = LOCAL_ID >> team_bits;
  const u32 place = LOCAL_ID & (team - 1);
  const Position first_line = (Position)first + (Position)GROUP_ID * lines;
  const u32 used_lines = (u32)LESSER((Position)(first + count) - first_line, (Position)lines);

  // The elements that a thread moves, in RUN turns: of one line, unless lines are dense and have
  // no team. Those have one tile.
  const bool skips_lines = !IS_NESTED && inner == 1;
  const u32 line = inner > 1 ? LOCAL_ID & (lines - 1) : skips_lines ? LOCAL_ID / RUN : own;
  const u32 row = inner > 1 ? LOCAL_ID >> (8 - team_bits) : skips_lines ? LOCAL_ID % RUN : place;
  const u32 line_step = skips_lines ? GROUP_SIZE / RUN : 0;
  const u32 row_step = skips_lines ? 0 : team;
  const u32 slot = STAGED_AT(line, row);
  const u32 slot_step = STAGED_AT(line + line_step, row + row_step) - slot;
  const Position unit = (first_line + line) / (Position)inner;
  const Position start = unit % (Position)tiles * (Position)tile;
  const Position top = (unit / (Position)tiles * (Position)length + start + row) * (Position)inner +
                       (first_line + line) % (Position)inner;
  const Position step = line_step * (Position)length + row_step * (Position)inner;
  const Position height = LESSER((Position)tile, (Position)length - start);
#define IS_THERE(turn, done, height) \
  (line + (turn) * line_step < used_lines && (done) + row + (turn) * row_step < (height))

  const u32 earlier = (u32)(unit % (Position)tiles);
  // All lines fold as many totals as the group's longest: PoCL 6 may give every thread the first
  // one's count.
  const Position first_unit = first_line / (Position)inner;
  const Position later_units = (first_line + used_lines - 1) / (Position)inner - first_unit;
  const u32 most_earlier =
      gives_totals ? 0
                   : (u32)LESSER(first_unit % (Position)tiles + later_units, (Position)tiles - 1);
  if (place == 0) befores[own] = IDENTITY;
  for (u32 done = 0; done < most_earlier; done += span) {
    UNROLLED for (u32 turn = 0; turn < RUN; ++turn) {
      const Position back = (earlier - done - row - turn * row_step) * (Position)inner;
      staged[slot + turn * slot_step] =
          IS_THERE(turn, done, earlier) ? totals[first_line + line - back - (Position)totals_origin]
                                        : IDENTITY;
    }
    GROUP_BARRIER();
    if (place == 0) {
      Total before = befores[own];
      const u32 rows = LESSER(span, most_earlier - done);
      UNROLLED_BY(8) for (u32 at = 0; at < rows; ++at) before = fold(before, STAGED(own, at));
      befores[own] = before;
    }
    GROUP_BARRIER();
  }

  Total carry = IDENTITY;  // Of the line so far. The team's first thread has it.
  for (Position done = 0; done < (Position)LESSER(tile, length); done += span) {
    const Position first_moved = top + done * (Position)inner;
    UNROLLED_LOADS for (u32 turn = 0; turn < RUN; ++turn) {
      staged[slot + turn * slot_step] =
          IS_THERE(turn, done, height) ? AS_TOTAL(VALUE_AT(first_moved + turn * step)) : IDENTITY;
    }
    GROUP_BARRIER();
    Total running[RUN];
    Total total = IS_NESTED ? IDENTITY : carry;
    UNROLLED for (u32 at = 0; at < RUN; ++at) {
      running[at] = total = fold(total, STAGED(own, RUN * place + at));
    }
#if IS_NESTED
    const u32 own_run = LOCAL_ID + LOCAL_ID / SEGMENT;
    runs[own_run] = total;
    GROUP_BARRIER();
    if (LOCAL_ID < SEGMENTS) {
      total = IDENTITY;
      UNROLLED for (u32 at = 0; at < SEGMENT; ++at) {
        const Total next = runs[LOCAL_ID * (SEGMENT + 1) + at];
        runs[LOCAL_ID * (SEGMENT + 1) + at] = total;
        total = fold(total, next);
      }
      segments[LOCAL_ID] = total;
    }
    GROUP_BARRIER();
    for (u32 at = 0; place == 0 && at < team / SEGMENT; ++at) {
      const Total next = segments[LOCAL_ID / SEGMENT + at];
      segments[LOCAL_ID / SEGMENT + at] = carry;
      carry = fold(carry, next);
    }
    GROUP_BARRIER();
#define IN_LINE(total) fold(segments[LOCAL_ID / SEGMENT], fold(runs[own_run], total))
#else
    carry = total;
#define IN_LINE(total) total
#endif
    if (!gives_totals) {
      UNROLLED for (u32 at = 0; at < RUN; ++at) {
        STAGED(own, RUN * place + at) = fold(befores[own], IN_LINE(running[at]));
      }
    }
    GROUP_BARRIER();
    UNROLLED for (u32 turn = 0; turn < RUN; ++turn) {
      if (!gives_totals && IS_THERE(turn, done, height))
        output[first_moved + turn * step - (Position)origin] =
            AS_OUTPUT(staged[slot + turn * slot_step]);
    }
  }
  if (gives_totals && place == 0 && own < used_lines)
    totals[first_line + own - totals_origin] = carry;
}
