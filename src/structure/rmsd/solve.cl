// From a pair's root to its RMSD, in the words of lanes.cl.

#define ATOMS_IN_RUN 64  // Sums go by runs, so that their errors hardly grow with the atoms.
#define MOST_STEPS 12

FUNCTION word is_still_moving(const Quartic* p, real step) {
  return step * step > 1e-8F * p->slope;
}

// -1 where float32 may be off by more than half of 0.001 angstrom: the host redoes those pairs.
// `mean_squares` is 2 E for one atom, and `noise` the relative error of the sums.
FUNCTION real rmsd_from(const Quartic* p, real step, real mean_squares, float noise) {
  const real zero = {0};
  const real excess = p->x * p->x - p->f;
  const real rounding = 8e-7F * p->f * (larger(excess, -excess) + square_root(p->g));
  const real error = mean_squares * ((rounding + 8.0F * step * step) / p->slope + noise);
  const real mean = larger(mean_squares * (1.0F - p->x), zero);
  const real rmsd = square_root(mean);
  return error < smaller(1e-3F * rmsd, 0.25F * mean) ? rmsd : zero - 1.0F;
}
