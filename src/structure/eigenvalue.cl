// The eigenvalue step of a superposition, in the words of lanes.cl.
//
// For centred points a and b, let M be the sum of a b^T divided by E, half their summed squares.
// The least sum of squared distances is 2 E (1 - x), where x is the largest root of
//   (x^2 - f)^2 - 8 d x - 4 g,  with f = |M|^2, g = |cofactors of M|^2 and d = det M.

FUNCTION void cofactors(const real* m, real* minors) {
  minors[0] = m[4] * m[8] - m[5] * m[7];
  minors[1] = m[5] * m[6] - m[3] * m[8];
  minors[2] = m[3] * m[7] - m[4] * m[6];
  minors[3] = m[7] * m[2] - m[8] * m[1];
  minors[4] = m[8] * m[0] - m[6] * m[2];
  minors[5] = m[6] * m[1] - m[7] * m[0];
  minors[6] = m[1] * m[5] - m[2] * m[4];
  minors[7] = m[2] * m[3] - m[0] * m[5];
  minors[8] = m[0] * m[4] - m[1] * m[3];
}

FUNCTION real inner(const real* a, const real* b) {
  return (a[0] * b[0] + a[1] * b[1] + a[2] * b[2]) + (a[3] * b[3] + a[4] * b[4] + a[5] * b[5]) +
         (a[6] * b[6] + a[7] * b[7] + a[8] * b[8]);
}

typedef struct {
  real f;
  real g;
  real d;
  real x;      // Comes down to the root from above.
  real slope;  // Before the last step.
} Quartic;

FUNCTION void set_quartic(Quartic* p, const real* m) {
  const real zero = {0};
  real minors[9];
  real again[9];
  cofactors(m, minors);
  cofactors(minors, again);
  p->f = inner(m, m) + 1e-16F;
  p->g = inner(minors, minors);
  // The cofactors' cofactors are d M. Unlike the usual sum, this keeps its digits for thin shapes.
  p->d = inner(again, m) / p->f;
  p->x = smaller(square_root(p->f + 2.0F * square_root(p->g + 2.0F * larger(p->d, zero))),
                 zero + 1.0F);
  p->slope = zero;
}

// Takes one of Newton's steps, and gives its length.
FUNCTION real approach_root(Quartic* p) {
  const real excess = p->x * p->x - p->f;
  p->slope = larger(4.0F * p->x * excess - 8.0F * p->d, 1e-6F * p->f * p->x);
  const real step = (excess * excess - 8.0F * p->d * p->x - 4.0F * p->g) / p->slope;
  const real kept = smaller(larger(step, -1e-5F * p->x), 0.5F * p->x);
  p->x -= kept;
  return larger(kept, -kept);
}
