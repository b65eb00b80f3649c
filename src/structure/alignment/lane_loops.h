#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "core/numbers.h"
#include "core/system/simd.h"

// trials.cl on the CPU, with a fragment or a trial in each SIMD lane. align.cl reads and writes the
// same records on devices.

namespace inspan {

constexpr std::size_t kFragmentPoints = 10;
constexpr std::size_t kFragmentFloats = 32;
constexpr std::size_t kMostLanes = 16;

/// The query's fragments fall into zones, and each of a target's gets the best of each zone.
struct FragmentMatch {
  float misfit = 0;
  float fragment = 0;
};

struct FragmentSearch {
  std::span<const float> fragments;  ///< The query's.
  std::span<const float> targets;    ///< x, y, z.
  std::size_t step = 1;              ///< Residues between a fragment's points.
  std::size_t zones = 1;
};

/// `starts` are the first points of the targets' fragments.
void match_fragments(const FragmentSearch& search, std::span<const std::uint32_t> starts,
                     FragmentMatch* matches, SimdTarget simd);

struct Pose {
  std::array<float, 12> motion{};  ///< Of a target: a rotation by rows, then a shift.
  float score = 0;                 ///< The sum of the TM-score's terms.
};

struct TrialRecord {
  Pose pose;
  float scale = 0;        ///< d0 squared, for refining.
  float reach = 0;        ///< The largest squared distance that counts.
  float score_scale = 0;  ///< d0 squared, for the score.
  std::int32_t first_point = 0;
  std::int32_t points = 0;
};
static_assert(sizeof(TrialRecord) == 18 * 4 && sizeof(Pose) == 13 * 4);

struct Refinement {
  std::span<const float> query;    ///< x, y, z and their sum of squares.
  std::span<const float> targets;  ///< x, y, z.
  int rounds = 1;                  ///< Of finding pairs.
  int steps = 1;                   ///< Of superposing them, in each round.

  [[nodiscard]] std::size_t columns() const { return query.size() / 4; }
  [[nodiscard]] std::size_t scratch_floats(std::size_t rows) const {
    return 7 * rows + columns() + 2 * rows * ceil_div(columns(), 32);
  }
};

/// For each of a target's residues: the query's, or -1.
using Partners = std::vector<std::int32_t>;

/// Fills a pose for each trial, and unless they are null its partners, which are then found by
/// precise scores.
void refine_trials(const Refinement& refinement, std::span<const TrialRecord> trials, Pose* poses,
                   Partners* partners, SimdTarget simd);

}  // namespace inspan
