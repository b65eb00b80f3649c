// Seeds and their refinement, in the words of lanes.cl. Nothing here divides or takes a root, which
// devices round in their own ways, so that all of them give the CPU's bits.

#define STRETCH 1.5F  // Of the steps towards a better motion; below 2 they still converge.
#define FRAGMENT_POINTS 10
#define FRAGMENT_FLOATS 32  // Centred points, then the sum of their squares.

// Within 5%.
FUNCTION real rough_inverse(real value) {
  return REAL_OF((word)(0x7EF311C7U - (bits)WORD_OF(value)));
}

// Within 0.001%.
FUNCTION real inverse_of(real value) {
  real guess = rough_inverse(value);
  guess *= 2.0F - value * guess;
  return guess * (2.0F - value * guess);
}

FUNCTION real root_of(real value) {
  real guess = REAL_OF((word)(0x5F375A86U - ((bits)WORD_OF(value) >> 1)));
  guess *= 1.5F - 0.5F * value * guess * guess;
  return value * guess * (1.5F - 0.5F * value * guess * guess);
}

FUNCTION void covariance_of(GLOBAL const float* own, const real* points, real* m) {
  real sums[9];
  UNROLLED for (i32 at = 0; at < 9; ++at) sums[at] = own[at / 3] * points[at % 3];
  for (i32 point = 3; point < 3 * FRAGMENT_POINTS; point += 3) {
    UNROLLED for (i32 at = 0; at < 9; ++at) sums[at] +=
        own[point + at / 3] * points[point + at % 3];
  }
  UNROLLED for (i32 at = 0; at < 9; ++at) m[at] = sums[at];
}

// Among the query's fragments from `first` to `end`, finds the one that fits `points` best, and
// gives its summed squared distances. One step towards the eigenvalue is enough to rank close fits.
FUNCTION real closest_fragment(GLOBAL const float* fragments, i32 first, i32 end,
                               const real* points, real* which) {
  const real zero = {0};
  real squares = zero;
  for (i32 at = 0; at < 3 * FRAGMENT_POINTS; ++at) squares += points[at] * points[at];
  real least = zero + 1e30F;
  *which = zero;
  // Short loops over a few fragments let a CPU overlap their chains of latency.
  for (; first < end; first += FRAGMENTS_AT_ONCE) {
    const i32 count = end - first < FRAGMENTS_AT_ONCE ? end - first : FRAGMENTS_AT_ONCE;
    GLOBAL const float* group = fragments + (i64)first * FRAGMENT_FLOATS;
    real m[FRAGMENTS_AT_ONCE][9];
    for (i32 one = 0; one < count; ++one)
      covariance_of(group + one * FRAGMENT_FLOATS, points, m[one]);
    for (i32 one = 0; one < count; ++one) {
      real minors[9];
      cofactors(m[one], minors);
      const real sum = squares + group[one * FRAGMENT_FLOATS + 3 * FRAGMENT_POINTS];
      const real d = m[one][0] * minors[0] + m[one][1] * minors[1] + m[one][2] * minors[2];
      m[one][0] = inner(m[one], m[one]) + 1e-6F;
      m[one][1] = larger(inner(minors, minors) + sum * d, zero + 1e-6F);
      m[one][2] = sum;
    }
    for (i32 one = 0; one < count; ++one) m[one][0] += 2.0F * root_of(m[one][1]);
    for (i32 one = 0; one < count; ++one) {
      const real misfit = m[one][2] - 2.0F * root_of(m[one][0]);
      *which = misfit < least ? zero + (float)(first + one) : *which;
      least = smaller(misfit, least);
    }
  }
  return least;
}

FUNCTION void centre_points(real* points) {
  for (i32 axis = 0; axis < 3; ++axis) {
    real sum = points[axis];
    for (i32 at = axis + 3; at < 3 * FRAGMENT_POINTS; at += 3) sum += points[at];
    for (i32 at = axis; at < 3 * FRAGMENT_POINTS; at += 3) points[at] -= sum * 0.1F;
  }
}

// A target on its way onto the query. Each row is one of its residues.
typedef struct {
  i32 rows;                   // The most of any lane.
  real motion[12];            // A rotation by rows, then a shift.
  real scale;                 // d0 squared, of the TM-score.
  real reach;                 // Pairs whose squared distance is larger count for nothing.
  GLOBAL const real* target;  // 3 for each row; zero beyond the length.
  GLOBAL real* partners;      // 4 for each row: the query's point, and its number or -1.
} Trial;

FUNCTION void move_row(const Trial* trial, i32 row, real* point) {
  const real x = trial->target[3 * row];
  const real y = trial->target[3 * row + 1];
  const real z = trial->target[3 * row + 2];
  UNROLLED for (i32 axis = 0; axis < 3; ++axis) {
    const real* turn = trial->motion + 3 * axis;
    point[axis] = (turn[0] * x + turn[1] * y) + (turn[2] * z + trial->motion[9 + axis]);
  }
}

// What a row's moved point adds to its squared distance from any of the query's, plus `scale`.
FUNCTION void set_row_terms(const Trial* trial, i32 row, real* terms) {
  real p[3];
  move_row(trial, row, p);
  terms[3] = p[0] * p[0] + p[1] * p[1] + p[2] * p[2] + trial->scale;
  UNROLLED for (i32 axis = 0; axis < 3; ++axis) terms[axis] = -2.0F * p[axis];
}

FUNCTION real spread_of(const real* terms, const float* q) {
  return (terms[3] + q[3] + terms[0] * q[0]) + (terms[1] * q[1] + terms[2] * q[2]);
}

// A pair's term of the TM-score; `p` becomes its target point, and `gap` the way to its partner.
FUNCTION real term_of(const Trial* trial, i32 row, real scale, real* p, real* gap) {
  const real zero = {0};
  move_row(trial, row, p);
  UNROLLED for (i32 axis = 0; axis < 3; ++axis) gap[axis] =
      trial->partners[4 * row + axis] - p[axis];
  gap[3] = gap[0] * gap[0] + gap[1] * gap[1] + gap[2] * gap[2];
  const real term = gap[3] < trial->reach ? scale * inverse_of(scale + gap[3]) : zero;
  return trial->partners[4 * row + 3] < 0.0F ? zero : term;
}

// Turns about `centre` by the rotation whose Gibbs vector is `g`, then shifts.
FUNCTION void follow_with(Trial* trial, const real* g, const real* centre, const real* shift) {
  const real norm = 1.0F + g[0] * g[0] + g[1] * g[1] + g[2] * g[2];
  const real rough = inverse_of(norm);
  const real factor = 2.0F * rough * (2.0F - norm * rough);
  for (i32 column = 0; column < 4; ++column) {
    real v[3];
    for (i32 axis = 0; axis < 3; ++axis) {
      v[axis] =
          column < 3 ? trial->motion[3 * axis + column] : trial->motion[9 + axis] - centre[axis];
    }
    const real once[3] = {g[1] * v[2] - g[2] * v[1], g[2] * v[0] - g[0] * v[2],
                          g[0] * v[1] - g[1] * v[0]};
    for (i32 axis = 0; axis < 3; ++axis) {
      const i32 next = (axis + 1) % 3;
      const i32 last = (axis + 2) % 3;
      const real change = factor * (once[axis] + g[next] * once[last] - g[last] * once[next]);
      trial->motion[column < 3 ? 3 * axis + column : 9 + axis] +=
          column < 3 ? change : change + shift[axis];
    }
  }
}

// Least squares with the squared terms as weights needs these sums over the rows, in their order.
// The first begins at LEAST_WEIGHT.
#define SUMS 17
#define LEAST_WEIGHT 1e-6F

FUNCTION void set_summands(const Trial* trial, i32 row, real* summands) {
  real p[3];
  real gap[4];
  real w = term_of(trial, row, trial->scale, p, gap);
  w *= w;
  summands[0] = w;
  summands[1] = w * gap[3];
  UNROLLED for (i32 axis = 0; axis < 3; ++axis) {
    const real weighted = w * p[axis];
    summands[2 + axis] = weighted;
    summands[5 + axis] = w * gap[axis];
    UNROLLED for (i32 other = 0; other < 3; ++other) {
      summands[8 + 3 * other + axis] = weighted * trial->partners[4 * row + other];
    }
  }
}

// Raises the score by a step, which solves the quaternion's eigenproblem with the eigenvalue's
// upper bound in its place.
FUNCTION void improve_motion(Trial* trial, real* sums) {
  const real zero = {0};
  const real share = inverse_of(sums[0]);
  const real misfit = sums[1];
  real* centre = sums + 2;
  real* shift = sums + 5;
  real* m = sums + 8;
  for (i32 axis = 0; axis < 3; ++axis) {
    centre[axis] *= share;
    shift[axis] *= share;
  }
  for (i32 at = 0; at < 9; ++at)
    m[at] = m[at] * share - (centre[at / 3] + shift[at / 3]) * centre[at % 3];
  const real diagonal = 2.0F * (m[0] + m[4] + m[8]) + 0.5F * misfit * share + 0.5F;
  real a[9];
  for (i32 at = 0; at < 9; ++at)
    a[at] = (at % 4 == 0 ? diagonal : zero) - m[at] - m[at % 3 * 3 + at / 3];
  real minors[9];
  cofactors(a, minors);
  const real determinant = a[0] * minors[0] + a[1] * minors[1] + a[2] * minors[2];
  // The score rises for longer than its bound does, so the step goes further.
  const real stretch = STRETCH * inverse_of(larger(determinant, zero + 1e-3F));
  real g[3];
  for (i32 axis = 0; axis < 3; ++axis) {
    const real* own = minors + 3 * axis;
    g[axis] = (own[0] * (m[7] - m[5]) + own[1] * (m[2] - m[6]) + own[2] * (m[3] - m[1])) * stretch;
    g[axis] = smaller(larger(g[axis], zero - 1.0F), zero + 1.0F);
    shift[axis] *= STRETCH;
  }
  follow_with(trial, g, centre, shift);
}
