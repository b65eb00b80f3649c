// One pass of a stable sort of each row, by eight bits of `key_of(Sorted)`. A row is cut into
// parts, and a group takes one. Thread i of a group looks after the digit i.

#define DIGITS GROUP_SIZE
#define SETS 16u
#define STRETCHES 32u
#define TILE (ROUNDS * GROUP_SIZE)

FUNCTION u32 digit_of(Sorted value, i64 shift) {
  return (u32)(key_of(value) >> (u32)shift) % DIGITS;
}

KERNEL radix_count(GLOBAL const Sorted* RESTRICT values, i64 first, GLOBAL u32* RESTRICT counts,
                   i64 length, i64 part, i64 parts, i64 shift, i64 first_group) {
  GROUP_MEMORY u32 tally[DIGITS * SETS];
  const i64 group = first_group + GROUP_ID;
  const i64 start = group % parts * part;
  const u32 count = (u32)LESSER(part, length - start);
  GLOBAL const Sorted* own = values + first + group / parts * length + start;
  for (u32 set = 0; set < SETS; ++set) tally[set * DIGITS + LOCAL_ID] = 0;
  GROUP_BARRIER();
  for (u32 at = LOCAL_ID; at < count; at += 8 * GROUP_SIZE) {
    Sorted some[8];
    UNROLLED for (u32 turn = 0; turn < 8; ++turn) {
      some[turn] = at + turn * GROUP_SIZE < count ? own[at + turn * GROUP_SIZE] : 0;
    }
    UNROLLED for (u32 turn = 0; turn < 8; ++turn) {
      if (at + turn * GROUP_SIZE < count)
        ATOMIC_ADD(&tally[digit_of(some[turn], shift) * SETS + LOCAL_ID % SETS], 1u);
    }
  }
  GROUP_BARRIER();
  u32 sum = 0;
  for (u32 set = 0; set < SETS; ++set) sum += tally[LOCAL_ID * SETS + (set + LOCAL_ID / 2) % SETS];
  counts[group * DIGITS + LOCAL_ID] = sum;
}

// Makes each count that of the row's earlier parts, and gives the row's totals. A group takes eight
// digits, each in STRETCHES of parts.
KERNEL radix_offsets(GLOBAL u32* RESTRICT counts, GLOBAL u32* RESTRICT totals, i64 parts) {
  GROUP_MEMORY u32 sums[GROUP_SIZE];
  const i64 row = GROUP_ID / STRETCHES;
  const u32 digit = GROUP_ID % STRETCHES * 8 + LOCAL_ID % 8;
  const u32 each = ((u32)parts + STRETCHES - 1) / STRETCHES;
  const u32 begin = LOCAL_ID / 8 * each;
  const u32 end = LESSER(begin + each, (u32)parts);
  GLOBAL u32* own = counts + row * parts * DIGITS + digit;
  u32 sum = 0;
  UNROLLED_BY(8) for (u32 at = begin; at < end; ++at) sum += own[at * DIGITS];
  sums[LOCAL_ID] = sum;
  GROUP_BARRIER();
  sum = 0;
  for (u32 at = LOCAL_ID % 8; at < LOCAL_ID; at += 8) sum += sums[at];
  for (u32 at = begin; at < end; at += 8) {
    u32 some[8];
    UNROLLED for (u32 turn = 0; turn < 8; ++turn) {
      some[turn] = at + turn < end ? own[(at + turn) * DIGITS] : 0;
    }
    UNROLLED for (u32 turn = 0; turn < 8; ++turn) {
      if (at + turn < end) own[(at + turn) * DIGITS] = sum;
      sum += some[turn];
    }
  }
  if (LOCAL_ID / 8 == STRETCHES - 1) totals[row * DIGITS + digit] = sum;
}

// Each tile is put in order in group memory, so that a digit's values are written side by side.
// With CARRIES_PLACES, where each value began goes along with it; with `gives_indices`, only those
// are written.
KERNEL radix_move(GLOBAL const Sorted* values, i64 first, GLOBAL const u32* places,
                  GLOBAL Sorted* moved, i64 moved_first, GLOBAL u32* moved_places,
                  GLOBAL const u32* counts, GLOBAL const u32* totals, i64 gives_indices, i64 length,
                  i64 part, i64 parts, i64 shift, i64 first_group) {
  GROUP_MEMORY Sorted staged[TILE];
  GROUP_MEMORY u32 staged_places[CARRIES_PLACES ? TILE : 1];
  GROUP_MEMORY unsigned short tally[SUBGROUPS * DIGITS];
  GROUP_MEMORY u32 moves[DIGITS];  // From a place in the tile to one in the row.
  EXCHANGE_MEMORY(u32);
  const i64 group = first_group + GROUP_ID;
  const i64 row = group / parts * length;
  const u32 stop = (u32)LESSER((group % parts + 1) * part, length);
  u32 next = totals[group / parts * DIGITS + LOCAL_ID];
  u32 all;
  GROUP_SCAN(u32, next, all);
  if (parts > 1) next += counts[group * DIGITS + LOCAL_ID];

  for (u32 start = (u32)(group % parts * part); start < stop; start += TILE) {
    const u32 count = LESSER(TILE, stop - start);
    const u32 rounds = (count + GROUP_SIZE - 1) / GROUP_SIZE;
    const u32 own_first = SUBGROUP_ID * rounds * SUBGROUP_SIZE + LANE_ID;
    Sorted own[ROUNDS];
    u32 ranks[ROUNDS];
    UNROLLED for (u32 turn = 0; turn < ROUNDS; ++turn) {
      const u32 at = own_first + turn * SUBGROUP_SIZE;
      own[turn] = turn < rounds && at < count ? values[first + row + start + at] : 0;
    }
    for (u32 at = 0; at < SUBGROUPS; ++at) tally[at * DIGITS + LOCAL_ID] = 0;
    GROUP_BARRIER();

    // Ranks among the subgroup's equal digits. What lies past the end comes last of all.
    UNROLLED for (u32 turn = 0; turn < ROUNDS; ++turn) {
      if (turn == rounds) break;
      const u32 digit =
          own_first + turn * SUBGROUP_SIZE < count ? digit_of(own[turn], shift) : DIGITS - 1;
      u32 peers;
      SUBGROUP_MATCH(peers, digit, 8);
      const u32 earlier_peers = POPULATION_COUNT(peers & ((1u << LANE_ID) - 1));
      ranks[turn] = tally[SUBGROUP_ID * DIGITS + digit] + earlier_peers;
      SUBGROUP_BARRIER();
      if (peers >> LANE_ID == 1)
        tally[SUBGROUP_ID * DIGITS + digit] = (unsigned short)(ranks[turn] + 1);
      SUBGROUP_BARRIER();
    }
    GROUP_BARRIER();

    u32 place = 0;
    for (u32 at = 0; at < SUBGROUPS; ++at) place += tally[at * DIGITS + LOCAL_ID];
    GROUP_SCAN(u32, place, all);
    const u32 move = moves[LOCAL_ID] = next - place;
    for (u32 at = 0; at < SUBGROUPS; ++at) {
      const u32 found = tally[at * DIGITS + LOCAL_ID];
      tally[at * DIGITS + LOCAL_ID] = (unsigned short)place;
      place += found;
    }
    next = move + place;
    GROUP_BARRIER();

    UNROLLED for (u32 turn = 0; turn < ROUNDS; ++turn) {
      const u32 at = own_first + turn * SUBGROUP_SIZE;
      if (turn >= rounds || at >= count) continue;
      const u32 rank = ranks[turn] + tally[SUBGROUP_ID * DIGITS + digit_of(own[turn], shift)];
      staged[rank] = own[turn];
      if (CARRIES_PLACES) staged_places[rank] = shift == 0 ? start + at : places[row + start + at];
    }
    GROUP_BARRIER();
    UNROLLED_BY(4) for (u32 at = LOCAL_ID; at < count; at += GROUP_SIZE) {
      const i64 to = row + (moves[digit_of(staged[at], shift)] + at);
      if (CARRIES_PLACES && gives_indices) {
        ((GLOBAL i64*)moved)[moved_first + to] = staged_places[at];
      } else {
        moved[moved_first + to] = staged[at];
        if (CARRIES_PLACES) moved_places[to] = staged_places[at];
      }
    }
  }
}
