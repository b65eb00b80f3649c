#include "structure/rmsd/loops.h"

#include <algorithm>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "structure/rmsd/loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace inspan::HWY_NAMESPACE {
namespace {

#include "structure/lanes-inl.h"
// These need the words above.
#include "structure/eigenvalue.cl"
// And this one the eigenvalue.
#include "structure/rmsd/solve.cl"

namespace hn = hwy::HWY_NAMESPACE;
constexpr std::size_t kVectors = kTilePairs / LANES;

/// The covariances of up to a tile's pairs, then their summed squares.
struct alignas(64) Sums {
  float rows[10][kTilePairs];
};

/// Each stage runs over all the vectors, whose long chains of latency then overlap.
void solve(const Sums& sums, std::size_t count, std::size_t atoms, float* results) {
  const std::size_t vectors = ceil_div(count, LANES);
  const auto load = [&](std::size_t row, std::size_t at) {
    real value;
    std::memcpy(&value, &sums.rows[row][at * LANES], sizeof value);
    return value;
  };
  Quartic quartics[kVectors];
  real steps[kVectors];
  for (std::size_t at = 0; at < vectors; ++at) {
    const real scale = 2.0F / (load(9, at) + 1e-20F);
    real m[9];
    for (std::size_t row = 0; row < 9; ++row) m[row] = load(row, at) * scale;
    set_quartic(&quartics[at], m);
  }
  std::size_t moving[kVectors];
  for (std::size_t at = 0; at < vectors; ++at) moving[at] = at;
  for (std::size_t round = 0, left = vectors; round < MOST_STEPS && left > 0; ++round) {
    for (std::size_t at = 0; at < left; ++at)
      steps[moving[at]] = approach_root(&quartics[moving[at]]);
    if (round == 0) continue;
    for (std::size_t at = 0, before = std::exchange(left, 0); at < before; ++at) {
      const std::size_t own = moving[left] = moving[at];
      left += any_lane(is_still_moving(&quartics[own], steps[own])) ? 1U : 0U;
    }
  }
  const float noise = noise_for(atoms);
  const float per_atom = 1 / static_cast<float>(atoms);
  for (std::size_t at = 0; at < vectors; ++at) {
    steps[at] = rmsd_from(&quartics[at], steps[at], load(9, at) * per_atom, noise);
  }
  std::memcpy(results, steps, count * sizeof(float));
}

using Floats = hn::CappedTag<float, kBlockFrames>;

template <std::size_t kRows>
HWY_INLINE void add_run(const float* rows, const float* columns, Range atoms, float* sums) {
  const Floats d;
  hn::Vec<Floats> run[9 * kRows];
#pragma GCC unroll 27
  for (auto& sum : run) sum = hn::Zero(d);
  for (std::size_t atom = atoms.begin * 48; atom < atoms.end * 48; atom += 48) {
    const hn::Vec<Floats> b[] = {hn::Load(d, columns + atom), hn::Load(d, columns + atom + 16),
                                 hn::Load(d, columns + atom + 32)};
#pragma GCC unroll 27
    for (std::size_t at = 0; at < 9 * kRows; ++at) {
      run[at] = hn::MulAdd(hn::Set(d, rows[atom + at % 9 / 3 * 16 + at / 9]), b[at % 3], run[at]);
    }
  }
#pragma GCC unroll 27
  for (std::size_t at = 0; at < 9 * kRows; ++at) {
    float* sum = sums + at % 9 * kTilePairs + at / 9 * kBlockFrames;
    hn::Store(atoms.begin == 0 ? run[at] : hn::Add(run[at], hn::Load(d, sum)), d, sum);
  }
}

void tile(const float* rows, const float* columns, std::size_t atoms, float* results) {
  constexpr std::size_t kRows = LANES == 16 ? 2 : 1;  // As the registers allow.
  Sums sums;
  for (std::size_t first = 0; first < atoms; first += ATOMS_IN_RUN) {
    const Range run{first, std::min(atoms, first + ATOMS_IN_RUN)};
    for (std::size_t row = 0; row < kBlockFrames; row += kRows) {
      for (std::size_t column = 0; column < kBlockFrames; column += hn::Lanes(Floats())) {
        add_run<kRows>(rows + row, columns + column, run,
                       &sums.rows[0][row * kBlockFrames + column]);
      }
    }
  }
  for (std::size_t row = 0; row < kBlockFrames; ++row) {
    for (std::size_t column = 0; column < kBlockFrames; ++column) {
      sums.rows[9][row * kBlockFrames + column] =
          rows[48 * atoms + row] + columns[48 * atoms + column];
    }
  }
  solve(sums, kTilePairs, atoms, results);
}

/// Gives `take` the nine sums of products over some atoms, as `load` widens them.
template <class Tag, class Load, class Take>
HWY_INLINE void sum_products(Tag d, const float* a, const float* b, std::size_t stride, Range atoms,
                             const Load& load, const Take& take) {
  hn::Vec<Tag> sums[9];
#pragma GCC unroll 9
  for (auto& sum : sums) sum = hn::Zero(d);
  for (std::size_t atom = atoms.begin; atom < atoms.end; atom += hn::Lanes(d)) {
    const hn::Vec<Tag> left[] = {load(a + atom), load(a + stride + atom),
                                 load(a + 2 * stride + atom)};
    const hn::Vec<Tag> right[] = {load(b + atom), load(b + stride + atom),
                                  load(b + 2 * stride + atom)};
#pragma GCC unroll 9
    for (std::size_t at = 0; at < 9; ++at)
      sums[at] = hn::MulAdd(left[at / 3], right[at % 3], sums[at]);
  }
#pragma GCC unroll 9
  for (std::size_t at = 0; at < 9; ++at) take(at, hn::GetLane(hn::SumOfLanes(d, sums[at])));
}

void pair_list(const float* frames, const float* squares, std::size_t atoms,
               std::span<const FramePair> pairs, float* results) {
  const hn::CappedTag<float, 8> d;
  const std::size_t stride = stride_for(atoms);
  const std::size_t run = ATOMS_IN_RUN * hn::Lanes(d);
  for (std::size_t done = 0; done < pairs.size(); done += kTilePairs) {
    const std::size_t count = std::min(kTilePairs, pairs.size() - done);
    Sums sums{};
    for (std::size_t pair = 0; pair < count; ++pair) {
      const auto [fixed, moving] = pairs[done + pair];
      sums.rows[9][pair] = squares[fixed] + squares[moving];
      for (std::size_t first = 0; first < stride; first += run) {
        sum_products(
            d, frames + 3 * stride * fixed, frames + 3 * stride * moving, stride,
            {first, std::min(stride, first + run)},
            [&](const float* from) { return hn::Load(d, from); },
            [&](std::size_t at, float sum) { sums.rows[at][pair] += sum; });
      }
    }
    solve(sums, count, atoms, results + done);
  }
}

Moments moments(const float* fixed, const float* moving, std::size_t stride) {
  const hn::CappedTag<double, 8> d;
  auto squares = hn::Zero(d);
  const auto load = [&](const float* from) {
    const auto wide = hn::PromoteTo(d, hn::Load(hn::Rebind<float, decltype(d)>(), from));
    squares = hn::Add(squares, hn::Mul(wide, wide));
    return wide;
  };
  double m[9];
  sum_products(d, fixed, moving, stride, {0, stride}, load,
               [&](std::size_t at, double sum) { m[at] = sum; });
  return {{point_at(m, 0), point_at(m, 1), point_at(m, 2)},
          hn::GetLane(hn::SumOfLanes(d, squares))};
}

template <class Number>
Spread centre(std::span<const Number> positions, float* HWY_RESTRICT frame) {
  const Number* HWY_RESTRICT xyz = positions.data();
  const std::size_t atoms = positions.size() / 3;
  const std::size_t stride = stride_for(atoms);
  const hn::CappedTag<double, 4> d;
  const hn::Rebind<Number, decltype(d)> stored;
  const hn::Rebind<float, decltype(d)> narrow;
  const std::size_t whole = atoms - atoms % hn::Lanes(d);
  const auto load = [&](std::size_t atom, hn::Vec<decltype(d)>* axes) {
    hn::Vec<decltype(stored)> parts[3];
    hn::LoadInterleaved3(stored, xyz + 3 * atom, parts[0], parts[1], parts[2]);
    for (std::size_t axis = 0; axis < 3; ++axis) {
      if constexpr (std::is_same_v<Number, float>) {
        axes[axis] = hn::PromoteTo(d, parts[axis]);
      } else {
        axes[axis] = parts[axis];
      }
    }
  };
  const auto total = [&](auto sums) { return hn::GetLane(hn::SumOfLanes(d, sums)); };
  hn::Vec<decltype(d)> axes[3];
  hn::Vec<decltype(d)> sums[] = {hn::Zero(d), hn::Zero(d), hn::Zero(d)};
  for (std::size_t atom = 0; atom < whole; atom += hn::Lanes(d)) {
    load(atom, axes);
    for (std::size_t axis = 0; axis < 3; ++axis) sums[axis] = hn::Add(sums[axis], axes[axis]);
  }
  Vector3 mean{total(sums[0]), total(sums[1]), total(sums[2])};
  for (std::size_t atom = whole; atom < atoms; ++atom) mean += point_at(xyz, atom);
  mean = mean * (1 / static_cast<double>(atoms));

  const double means[] = {mean.x, mean.y, mean.z};
  for (std::size_t axis = 0; axis < 3; ++axis) {
    std::fill_n(frame + (axis + 1) * stride - 8, 8, 0.0F);
    sums[axis] = hn::Zero(d);
  }
  for (std::size_t atom = 0; atom < whole; atom += hn::Lanes(d)) {
    load(atom, axes);
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const auto offset = hn::Sub(axes[axis], hn::Set(d, means[axis]));
      sums[axis] = hn::MulAdd(offset, offset, sums[axis]);
      hn::Store(hn::DemoteTo(narrow, offset), narrow, frame + axis * stride + atom);
    }
  }
  double squares = total(hn::Add(hn::Add(sums[0], sums[1]), sums[2]));
  for (std::size_t atom = whole; atom < atoms; ++atom) {
    const Vector3 offset = point_at(xyz, atom) - mean;
    squares += squared(offset);
    if (!(squares < 1e30)) break;
    frame[atom] = static_cast<float>(offset.x);
    frame[stride + atom] = static_cast<float>(offset.y);
    frame[2 * stride + atom] = static_cast<float>(offset.z);
  }
  return {mean, squares};
}

Spread centre_either(const Positions& positions, float* frame) {
  const auto* singles = std::get_if<0>(&positions);
  return singles != nullptr ? centre(*singles, frame) : centre(std::get<1>(positions), frame);
}

}  // namespace
}  // namespace inspan::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace inspan {

float noise_for(std::size_t atoms) {
  return 6e-8F * (6 + std::sqrt(static_cast<float>(atoms) / ATOMS_IN_RUN));
}

Spread centre_frame(const Positions& positions, float* frame, SimdTarget simd) {
  return INSPAN_SIMD_TABLE(centre_either)[simd](positions, frame);
}

Moments moments_of(const float* fixed, const float* moving, std::size_t stride, SimdTarget simd) {
  return INSPAN_SIMD_TABLE(moments)[simd](fixed, moving, stride);
}

void fill_tile(const float* rows, const float* columns, std::size_t atoms, float* results,
               SimdTarget simd) {
  INSPAN_SIMD_TABLE(tile)[simd](rows, columns, atoms, results);
}

void fill_pairs(const float* frames, const float* squares, std::size_t atoms,
                std::span<const FramePair> pairs, float* results, SimdTarget simd) {
  INSPAN_SIMD_TABLE(pair_list)[simd](frames, squares, atoms, pairs, results);
}

}  // namespace inspan
#endif
