// For folds whose result no order changes. Each element of the output has a Cell: with ADDS its
// sum, and otherwise one more than the place of the value that wins, or 0. A group first gathers
// its share in its own memory unless the cells are too many, with a set for each lane if they are
// few.

#define GROUP_CELLS (16384u / (u32)sizeof(Cell))

// `column` is the first value of the cell's column.
FUNCTION Cell joined(Cell one, Cell other, GLOBAL const Total* column, i64 width) {
#if ADDS
  return one + other;
#elif KEEPS_LAST
  return GREATER(one, other);
#else
  const Cell early = LESSER(one, other);
  const Cell late = GREATER(one, other);
  if (early == 0) return late;
  const Total value = column[(early - 1) * width];
  return value != value || value BETTER column[(late - 1) * width] ? early : late;
#endif
}

#if ADDS && CELL_BITS == 64
#define OFFER(SPACE, address, cell, column) ATOMIC_ADD_U64(SPACE, address, cell)
#elif ADDS
#define OFFER(SPACE, address, cell, column) ATOMIC_ADD(address, cell)
#elif KEEPS_LAST
#define OFFER(SPACE, address, cell, column) ATOMIC_MAX(address, cell)
#else
// A thread tries again only if another has got on, so none waits.
#define OFFER(SPACE, address, cell, column)                                              \
  for (Cell seen = ATOMIC_OR(address, 0u); joined(seen, cell, column, width) != seen;) { \
    const Cell found = ATOMIC_COMPARE_EXCHANGE(address, seen, cell);                     \
    if (found == seen) break;                                                            \
    seen = found;                                                                        \
  }
#endif

KERNEL offer_values(GLOBAL const i64* RESTRICT indices, GLOBAL const Total* RESTRICT values,
                    GLOBAL Cell* cells, i64 rows, i64 count, i64 width, i64 share,
                    i64 first_group) {
  GROUP_MEMORY Cell own_cells[GROUP_CELLS];
  const u32 few = rows * width <= GROUP_CELLS ? (u32)(rows * width) : 0;
  const u32 sets = few == 0 ? 0 : LESSER(1u << (31 - LEADING_ZEROS(GROUP_CELLS / few)), 32u);
  for (u32 at = LOCAL_ID; at < sets * few; at += GROUP_SIZE) own_cells[at] = 0;
  GROUP_BARRIER();
  const i64 start = (first_group + GROUP_ID) * share;
  const i64 stop = LESSER(start + share, count * width);
  for (i64 at = start + LOCAL_ID; at < stop; at += GROUP_SIZE) {
    const i64 place = width == 1 ? at : at / width;
    const i64 column = at - place * width;
    const i64 row = indices[place];
    const Cell cell = ADDS ? (Cell)values[at] : (Cell)place + 1;
    if ((u64)row >= (u64)rows) continue;
    if (sets > 0) {
      const u32 own = (u32)(row * width + column) * sets + (LOCAL_ID & (sets - 1));
      OFFER(IN_GROUP_MEMORY, &own_cells[own], cell, values + column);
    } else {
      OFFER(GLOBAL, &cells[row * width + column], cell, values + column);
    }
  }
  GROUP_BARRIER();
  for (u32 at = LOCAL_ID; at < few; at += GROUP_SIZE) {
    GLOBAL const Total* column = values + at % (u32)width;
    Cell cell = 0;
    for (u32 set = 0; set < sets; ++set)
      cell = joined(cell, own_cells[at * sets + ((set + at) & (sets - 1))], column, width);
    if (cell != 0) {
      OFFER(GLOBAL, &cells[at], cell, column);
    }
  }
}

KERNEL settle_cells(GLOBAL const Total* RESTRICT base, GLOBAL const Total* RESTRICT values,
                    GLOBAL const Cell* RESTRICT cells, GLOBAL Total* RESTRICT output, i64 elements,
                    i64 width, i64 first_group) {
  const i64 at = (first_group + GROUP_ID) * GROUP_SIZE + LOCAL_ID;
  if (at >= elements) return;
  const Cell cell = cells[at];
  Total total = base[at];
  if (cell != 0) total = fold(total, ADDS ? (Total)cell : values[(cell - 1) * width + at % width]);
  output[at] = total;
}
