// Union-find over the pixels. Node 0 stands for all the strong ones, and pixel i is node i + 1. A
// node's parent is never above it. Each launch takes the pixels from `first`, 256 to a group.

#define FOR_OWN_PIXELS(at)                         \
  for (u32 at = first + 256 * GROUP_ID + LOCAL_ID; \
       at < first + 256 * (GROUP_ID + 1) && at < pixels; at += GROUP_SIZE)

// Other groups change the parents meanwhile, so even reading one is atomic.
FUNCTION u32 parent_of(GLOBAL u32* parents, u32 node) {
  return node == 0 ? 0 : ATOMIC_MIN(&parents[node], node);
}

FUNCTION u32 root_of(GLOBAL u32* parents, u32 node) {
  for (u32 parent = parent_of(parents, node); parent != node; parent = parent_of(parents, node)) {
    const u32 grandparent = parent_of(parents, parent);
    ATOMIC_MIN(&parents[node], grandparent);
    node = grandparent;
  }
  return node;
}

FUNCTION void unite(GLOBAL u32* parents, u32 one, u32 other) {
  one = root_of(parents, one);
  other = root_of(parents, other);
  while (one != other) {
    const u32 high = one > other ? one : other;
    one ^= other ^ high;
    // If it was no root any more, the parent that it had is joined next.
    other = ATOMIC_MIN(&parents[high], one);
    if (other == high) return;
  }
}

KERNEL hysteresis_seed(GLOBAL const short* ridges, GLOBAL u32* parents, GLOBAL u8* mask, u32 first,
                       u32 pixels, u32 width, i32 low, i32 high) {
  FOR_OWN_PIXELS(at) {
    parents[at + 1] = ridges[at] > high ? 0 : at + 1;
  }
}

KERNEL hysteresis_join(GLOBAL const short* ridges, GLOBAL u32* parents, GLOBAL u8* mask, u32 first,
                       u32 pixels, u32 width, i32 low, i32 high) {
  FOR_OWN_PIXELS(at) {
    if (ridges[at] <= low) continue;
    const u32 x = at % width;
    // To the left, and the three above.
    for (u32 side = 0; side < 4; ++side) {
      const bool is_inside =
          (side > 1 || x > 0) && (side < 3 || x + 1 < width) && (side == 0 || at >= width);
      const u32 other = side == 0 ? at - 1 : at - width + side - 2;
      if (is_inside && ridges[other] > low && (ridges[at] <= high || ridges[other] <= high))
        unite(parents, at + 1, other + 1);
    }
  }
}

KERNEL hysteresis_mark(GLOBAL const short* ridges, GLOBAL u32* parents, GLOBAL u8* mask, u32 first,
                       u32 pixels, u32 width, i32 low, i32 high) {
  FOR_OWN_PIXELS(at) {
    mask[at] = ridges[at] > low && root_of(parents, at + 1) == 0 ? 255 : 0;
  }
}
