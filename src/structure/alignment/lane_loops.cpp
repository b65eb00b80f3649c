#include "structure/alignment/lane_loops.h"

#include <algorithm>
#include <bit>

#include "core/memory/buffer.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "structure/alignment/lane_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace inspan::HWY_NAMESPACE {
namespace {

#include "structure/lanes-inl.h"
// These need the words above.
#include "structure/eigenvalue.cl"
// And this one its helpers.
#include "structure/alignment/trials.cl"
// And so on.
#include "structure/alignment/refinement-inl.h"

static_assert(FRAGMENT_POINTS == kFragmentPoints && FRAGMENT_FLOATS == kFragmentFloats);

void match_all(const FragmentSearch& search, std::span<const std::uint32_t> starts,
               FragmentMatch* matches) {
  const std::size_t fragments = search.fragments.size() / kFragmentFloats;
  for (std::size_t first = 0; first < starts.size(); first += LANES) {
    const std::size_t lanes = std::min(LANES, starts.size() - first);
    real points[3 * kFragmentPoints] = {};
    for (std::size_t lane = 0; lane < lanes; ++lane) {
      for (std::size_t at = 0; at < 3 * kFragmentPoints; ++at) {
        points[at][lane] =
            search.targets[3 * (starts[first + lane] + at / 3 * search.step) + at % 3];
      }
    }
    centre_points(points);
    for (std::size_t zone = 0; zone < search.zones; ++zone) {
      real which;
      const real misfit = closest_fragment(
          search.fragments.data(), static_cast<i32>(fragments * zone / search.zones),
          static_cast<i32>(fragments * (zone + 1) / search.zones), points, &which);
      for (std::size_t lane = 0; lane < lanes; ++lane) {
        matches[(first + lane) * search.zones + zone] = {misfit[lane], which[lane]};
      }
    }
  }
}

void refine_batch(const Refinement& refinement, std::span<const TrialRecord> records, Pose* poses,
                  Partners* partners) {
  const i32 rows = std::ranges::max(records, {}, &TrialRecord::points).points;
  const auto height = static_cast<std::size_t>(rows);
  Buffer<float> scratch(LANES * refinement.scratch_floats(height));
  LaneTrials trial{};
  trial.query = refinement.query.data();
  trial.columns = static_cast<i32>(refinement.columns());
  trial.rows = rows;
  auto* target = reinterpret_cast<real*>(scratch.data());
  trial.target = target;
  trial.partners = target + 3 * height;
  trial.totals = trial.partners + 4 * height;
  trial.turns = reinterpret_cast<bits*>(trial.totals + trial.columns);
  std::fill_n(scratch.data(), 3 * height * LANES, 0.0F);
  real score_scale{};
  for (std::size_t lane = 0; lane < LANES; ++lane) {
    const TrialRecord& record = records[std::min(lane, records.size() - 1)];
    for (std::size_t at = 0; at < 12; ++at) trial.motion[at][lane] = record.pose.motion[at];
    trial.scale[lane] = record.scale;
    trial.reach[lane] = record.reach;
    trial.length[lane] = record.points;
    score_scale[lane] = record.score_scale;
    const float* points = &refinement.targets[3 * static_cast<std::size_t>(record.first_point)];
    for (i32 at = 0; at < 3 * record.points; ++at) target[at][lane] = points[at];
  }

  refine(&trial, refinement.rounds, refinement.steps, partners != nullptr);
  const real score = score_of(&trial, score_scale);
  for (std::size_t lane = 0; lane < records.size(); ++lane) {
    for (std::size_t at = 0; at < 12; ++at) poses[lane].motion[at] = trial.motion[at][lane];
    poses[lane].score = score[lane];
    for (i32 row = 0; partners != nullptr && row < records[lane].points; ++row) {
      partners[lane].push_back(static_cast<i32>(trial.partners[4 * row + 3][lane]));
    }
  }
}

void refine_all(const Refinement& refinement, std::span<const TrialRecord> trials, Pose* poses,
                Partners* partners) {
  for (std::size_t first = 0; first < trials.size(); first += LANES) {
    refine_batch(refinement, trials.subspan(first, std::min(LANES, trials.size() - first)),
                 poses + first, partners != nullptr ? partners + first : nullptr);
  }
}

}  // namespace
}  // namespace inspan::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace inspan {

void match_fragments(const FragmentSearch& search, std::span<const std::uint32_t> starts,
                     FragmentMatch* matches, SimdTarget simd) {
  INSPAN_SIMD_TABLE(match_all)[simd](search, starts, matches);
}

void refine_trials(const Refinement& refinement, std::span<const TrialRecord> trials, Pose* poses,
                   Partners* partners, SimdTarget simd) {
  INSPAN_SIMD_TABLE(refine_all)[simd](refinement, trials, poses, partners);
}

}  // namespace inspan
#endif
