// RMSDs of centred frames; frames.h gives their layouts, and rmsd_tasks.h those of the results.

#define SLOTS 256

FUNCTION float solve_pair(float* m, float squares, u32 atoms, float noise) {
  const float scale = 2.0F / (squares + 1e-20F);
  for (u32 at = 0; at < 9; ++at) m[at] *= scale;
  Quartic p;
  set_quartic(&p, m);
  float step = approach_root(&p);
  for (u32 steps = 1; steps < MOST_STEPS && is_still_moving(&p, step); ++steps) {
    step = approach_root(&p);
  }
  return rmsd_from(&p, step, squares / (float)atoms, noise);
}

// A group makes a tile, and a thread one pair of it. Each run of atoms is read once for the group.
KERNEL rmsd_tiles(GLOBAL const float* RESTRICT blocks, GLOBAL float* RESTRICT results,
                  i64 first_tile, i64 first_result, i64 column_blocks, i64 first_column_block,
                  u32 atoms, float noise) {
  GROUP_MEMORY float run[2][ATOMS_IN_RUN * 3 * 16];
  const i64 tile = first_tile + GROUP_ID;
  i64 row = column_blocks > 0 ? tile / column_blocks : (i64)sqrt(2.0F * (float)tile) + 2;
  while (column_blocks == 0 && row * (row + 1) / 2 > tile) --row;
  const i64 column = tile - (column_blocks > 0 ? row * column_blocks : row * (row + 1) / 2);
  const i64 block_size = ((i64)atoms * 3 + 1) * 16;
  GLOBAL const float* rows = blocks + row * block_size;
  GLOBAL const float* columns = blocks + (first_column_block + column) * block_size;

  for (u32 first_slot = 0; first_slot < SLOTS; first_slot += GROUP_SIZE) {
    const u32 slot = (first_slot + LOCAL_ID) % SLOTS;
    float m[9];
    for (u32 at = 0; at < 9; ++at) m[at] = 0;
    for (u32 first = 0; first < atoms; first += ATOMS_IN_RUN) {
      const u32 numbers = (atoms - first < ATOMS_IN_RUN ? atoms - first : ATOMS_IN_RUN) * 48;
      for (u32 at = LOCAL_ID; at < numbers; at += GROUP_SIZE) {
        run[0][at] = rows[(i64)first * 48 + at];
        run[1][at] = columns[(i64)first * 48 + at];
      }
      GROUP_BARRIER();
      float sums[9];
      for (u32 at = 0; at < 9; ++at) sums[at] = 0;
      for (u32 atom = 0; atom < numbers; atom += 48) {
        for (u32 at = 0; at < 9; ++at) {
          sums[at] = fma(run[0][atom + at / 3 * 16 + slot / 16],
                         run[1][atom + at % 3 * 16 + slot % 16], sums[at]);
        }
      }
      for (u32 at = 0; at < 9; ++at) m[at] += sums[at];
      GROUP_BARRIER();
    }
    if (first_slot + LOCAL_ID >= SLOTS) continue;
    const float squares = rows[block_size - 16 + slot / 16] + columns[block_size - 16 + slot % 16];
    results[first_result + (i64)GROUP_ID * SLOTS + slot] = solve_pair(m, squares, atoms, noise);
  }
}

// A team of threads shares the atoms of a pair; a group has SLOTS / team pairs.
KERNEL rmsd_pairs(GLOBAL const float* RESTRICT frames, GLOBAL const float* RESTRICT squares,
                  GLOBAL const u32* RESTRICT pairs, GLOBAL float* RESTRICT results, i64 first_index,
                  i64 first_result, i64 count, u32 atoms, u32 stride, u32 team, float noise) {
  GROUP_MEMORY float parts[9][SLOTS];
  const i64 first_pair = (i64)GROUP_ID * (SLOTS / team);
  GLOBAL const u32* own = pairs + first_index + 2 * first_pair;
  for (u32 slot = LOCAL_ID; slot < SLOTS && first_pair + slot / team < count; slot += GROUP_SIZE) {
    GLOBAL const float* a = frames + (i64)own[slot / team * 2] * 3 * stride;
    GLOBAL const float* b = frames + (i64)own[slot / team * 2 + 1] * 3 * stride;
    for (u32 at = 0; at < 9; ++at) parts[at][slot] = 0;
    for (u32 first = slot % team; first < atoms; first += ATOMS_IN_RUN * team) {
      float sums[9];
      for (u32 at = 0; at < 9; ++at) sums[at] = 0;
      for (u32 atom = first; atom < atoms && atom < first + ATOMS_IN_RUN * team; atom += team) {
        for (u32 at = 0; at < 9; ++at) {
          sums[at] = fma(a[at / 3 * stride + atom], b[at % 3 * stride + atom], sums[at]);
        }
      }
      for (u32 at = 0; at < 9; ++at) parts[at][slot] += sums[at];
    }
  }
  GROUP_BARRIER();
  for (u32 pair = LOCAL_ID; pair < SLOTS / team && first_pair + pair < count; pair += GROUP_SIZE) {
    float m[9];
    for (u32 at = 0; at < 9; ++at) {
      m[at] = 0;
      for (u32 part = 0; part < team; ++part) m[at] += parts[at][pair * team + part];
    }
    results[first_result + first_pair + pair] =
        solve_pair(m, squares[own[2 * pair]] + squares[own[2 * pair + 1]], atoms, noise);
  }
}
