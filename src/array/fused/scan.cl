// A line is one column of one tile, and a team of 2^team_bits threads goes along it, each taking a
// run at a time. Values pass through group memory both ways, so that neighbouring threads touch
// neighbouring addresses. ReduceSettings has the order of the folds; unless IS_NESTED, a team is
// one thread. With `gives_totals` it writes only the lines' totals, which it otherwise reads.

#define RUN 8u
#define SEGMENT 16u
#define SEGMENTS (GROUP_SIZE / SEGMENT)

// The gaps keep threads that are a run or a line apart in different banks.
#define STAGED(line, row) staged[(line) * ((RUN + 1) * team + IS_NESTED) + (row) + (row) / RUN]
#define FOR_OWN_ELEMENTS(line, row)                                                            \
  UNROLLED_LOADS for (u32 turn = 0, at = LOCAL_ID, line, row;                                  \
                      line = inner > 1 ? at & (lines - 1) : at >> (team_bits + 3),             \
                          row = inner > 1 ? at >> (8 - team_bits) : at & (span - 1), turn < RUN; \
                      ++turn, at += GROUP_SIZE)

KERNEL scan(GLOBAL Output* RESTRICT output, i64 origin, i64 first, i64 count, i64 length, i64 inner,
            i64 tile, i64 tiles, GLOBAL Total* totals, i64 totals_origin, u32 team_bits,
            u32 gives_totals, INPUTS(RESTRICT)) {
  GROUP_MEMORY Total staged[(RUN + 1) * GROUP_SIZE + SEGMENTS];
  GROUP_MEMORY Total runs[GROUP_SIZE + SEGMENTS];
  GROUP_MEMORY Total segments[SEGMENTS];
  GROUP_MEMORY Total befores[GROUP_SIZE];
  GROUP_MEMORY Position tops[GROUP_SIZE];
  GROUP_MEMORY Position heights[GROUP_SIZE];
  GROUP_MEMORY u32 earlier[GROUP_SIZE];  // Tiles before each line's.
  const u32 team = 1u << team_bits;
  const u32 lines = GROUP_SIZE >> team_bits;
  const u32 span = RUN * team;
  const u32 own = LOCAL_ID >> team_bits;
  const u32 place = LOCAL_ID & (team - 1);
  const Position first_line = (Position)first + (Position)GROUP_ID * lines;
  const bool is_wanted = first_line + own < (Position)(first + count);
  if (place == 0) {
    const Position unit = (first_line + own) / (Position)inner;
    const Position start = unit % (Position)tiles * (Position)tile;
    tops[own] = (unit / (Position)tiles * (Position)length + start) * (Position)inner +
                (first_line + own) % (Position)inner;
    heights[own] = is_wanted ? LESSER((Position)tile, (Position)length - start) : 0;
    earlier[own] = is_wanted ? (u32)(unit % (Position)tiles) : 0;
    befores[own] = IDENTITY;
  }
  GROUP_BARRIER();

  for (u32 done = 0; done < (gives_totals ? 0 : (u32)tiles - 1); done += span) {
    FOR_OWN_ELEMENTS(line, row) {
      if (done + row < earlier[line]) {
        STAGED(line, row) =
            totals[first_line + line - (earlier[line] - done - row) * inner - totals_origin];
      }
    }
    GROUP_BARRIER();
    if (place == 0 && done < earlier[own]) {
      Total before = befores[own];
      const u32 rows = LESSER(span, earlier[own] - done);
      UNROLLED_BY(8) for (u32 row = 0; row < rows; ++row) before = fold(before, STAGED(own, row));
      befores[own] = before;
    }
    GROUP_BARRIER();
  }

  Total carry = IDENTITY;  // Of the line so far. The team's first thread has it.
  for (Position done = 0; done < (Position)LESSER(tile, length); done += span) {
    FOR_OWN_ELEMENTS(line, row) {
      STAGED(line, row) = done + row < heights[line]
                              ? AS_TOTAL(VALUE_AT(tops[line] + (done + row) * (Position)inner))
                              : IDENTITY;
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
    FOR_OWN_ELEMENTS(line, row) {
      if (!gives_totals && done + row < heights[line]) {
        output[tops[line] + (done + row) * (Position)inner - (Position)origin] =
            AS_OUTPUT(STAGED(line, row));
      }
    }
  }
  if (gives_totals && place == 0 && is_wanted) totals[first_line + own - totals_origin] = carry;
}
