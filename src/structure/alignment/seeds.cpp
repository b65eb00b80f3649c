#include "structure/alignment/seeds.h"

#include <algorithm>

#include "schedule/executor.h"
#include "structure/alignment/align_tasks.h"

namespace inspan {
namespace {

using Fragment = std::array<Vector3, kFragmentPoints>;

constexpr std::size_t kTooShortForFragments = 30;
constexpr double kOneDomain = 400;  // Residues. Longer chains get more seeds.

Fragment fragment_at(std::span<const Vector3> points, std::size_t start, std::size_t step) {
  Fragment fragment;
  for (std::size_t at = 0; at < kFragmentPoints; ++at) fragment[at] = points[start + at * step];
  return fragment;
}

std::size_t fragments_in(std::size_t residues, std::size_t step, std::size_t stride) {
  const std::size_t reach = (kFragmentPoints - 1) * step;
  return residues > reach ? ceil_div(residues - reach, stride) : 0;
}

struct Match {
  float misfit = 0;
  std::int32_t query = 0;  ///< First residues.
  std::int32_t target = 0;

  auto operator<=>(const Match&) const = default;
};

/// The best, but not two that mostly pair the same residues.
std::vector<Match> best_apart(std::vector<Match> matches, const SeedKind& kind, std::size_t most) {
  const auto along = static_cast<std::int32_t>(4 * kind.step);
  std::ranges::sort(matches);
  std::vector<Match> chosen;
  for (const Match& match : matches) {
    if (chosen.size() == most) break;
    const auto repeats = [&](const Match& other) {
      const std::int32_t shift = match.target - other.target;
      return std::abs(shift) <= along && std::abs(match.query - other.query - shift) <= along / 3;
    };
    if (std::ranges::none_of(chosen, repeats)) chosen.push_back(match);
  }
  return chosen;
}

void add_seeds_of_kind(const Trace& query, std::span<const Trace> targets, PackedForms& forms,
                       const SeedKind& kind, const std::vector<bool>& are_chosen,
                       std::vector<std::vector<Pose>>& seeds, Job& job) {
  const auto form = kind.step == 1 ? &Trace::points : &Trace::smooth;
  const PackedTraces& packed = packed_once(targets, form, forms);
  const std::vector<float> fragments = fragments_of(query.*form, kind.step, kind.stride);
  const std::size_t zones = std::min(kind.zones, fragments.size() / kFragmentFloats);
  std::vector<std::uint32_t> starts;
  std::vector<std::size_t> firsts(1);
  for (std::size_t target = 0; target < targets.size(); ++target) {
    const std::size_t stride = kind.stride * kind.sparsity;
    const std::size_t count =
        are_chosen[target] ? fragments_in(targets[target].smooth.size(), kind.step, stride) : 0;
    for (std::size_t at = 0; at < count; ++at) {
      starts.push_back(static_cast<std::uint32_t>(packed.firsts[target]) +
                       static_cast<std::uint32_t>(at * stride));
    }
    firsts.push_back(starts.size());
  }
  if (zones == 0 || starts.empty()) return;
  FragmentTask task({fragments, packed.numbers, kind.step, zones}, packed.storage, starts);
  execute(task, job);

  const ProfileScope scope(job.profiler(), "choose seeds");
  const std::span<const FragmentMatch> found = task.results<FragmentMatch>();
  job.parallel_for(targets.size(), 16, [&](Range range) {
    for (std::size_t target = range.begin; target < range.end; ++target) {
      std::vector<Match> matches;
      for (std::size_t at = firsts[target] * zones; at < firsts[target + 1] * zones; ++at) {
        matches.push_back(
            {found[at].misfit,
             static_cast<std::int32_t>(found[at].fragment) * static_cast<std::int32_t>(kind.stride),
             static_cast<std::int32_t>(starts[at / zones]) - packed.firsts[target]});
      }
      const double size =
          std::sqrt(static_cast<double>(query.points.size() * targets[target].points.size()));
      const auto most = static_cast<std::size_t>(static_cast<double>(kind.seeds) *
                                                 std::clamp(size / kOneDomain, 1.0, 4.0));
      for (const Match& match : best_apart(std::move(matches), kind, most)) {
        seeds[target].push_back(pose_of(
            superpose(fragment_at(query.*form, static_cast<std::size_t>(match.query), kind.step),
                      fragment_at(targets[target].*form, static_cast<std::size_t>(match.target),
                                  kind.step))));
      }
    }
  });
}

/// Slides a peptide along the other chain, and takes the places where their overlap fits best.
void add_slides(std::span<const Vector3> query, std::span<const Vector3> target, std::size_t most,
                std::vector<Pose>& seeds) {
  const std::size_t overlap = std::max<std::size_t>(3, std::min(query.size(), target.size()) / 2);
  std::vector<Pose> slides;
  for (std::size_t lead = overlap; lead + overlap <= query.size() + target.size(); ++lead) {
    const auto own = query.subspan(lead - std::min(lead, target.size()));
    const auto other = target.subspan(target.size() - std::min(lead, target.size()));
    const std::size_t count = std::min(own.size(), other.size());
    const RigidTransform motion = superpose(own.first(count), other.first(count));
    double score = 0;
    for (std::size_t at = 0; at < count; ++at)
      score += 1 / (1 + squared(own[at] - motion(other[at])));
    slides.push_back(pose_of(motion));
    slides.back().score = static_cast<float>(score);
  }
  std::ranges::stable_sort(slides, std::greater(), &Pose::score);
  slides.resize(std::min(slides.size(), most));
  seeds.insert(seeds.end(), slides.begin(), slides.end());
}

}  // namespace

std::vector<float> fragments_of(std::span<const Vector3> points, std::size_t step,
                                std::size_t stride) {
  std::vector<float> numbers;
  for (std::size_t at = 0; at < fragments_in(points.size(), step, stride); ++at) {
    Fragment fragment = fragment_at(points, at * stride, step);
    const Vector3 centre = centre_of(fragment);
    double squares = 0;
    for (Vector3& point : fragment) squares += squared(point = point - centre);
    std::ranges::copy(flattened(fragment), std::back_inserter(numbers));
    numbers.insert(numbers.end(), {static_cast<float>(squares), 0});
  }
  return numbers;
}

void add_seeds(const Trace& query, std::span<const Trace> targets, PackedForms& forms,
               std::span<const SeedKind> kinds, const std::vector<bool>& are_chosen,
               std::vector<std::vector<Pose>>& seeds, Job& job) {
  for (const SeedKind& kind : kinds)
    add_seeds_of_kind(query, targets, forms, kind, are_chosen, seeds, job);
  job.parallel_for(targets.size(), 16, [&](Range range) {
    for (std::size_t at = range.begin; at < range.end; ++at) {
      const bool is_short =
          std::min(query.points.size(), targets[at].points.size()) < kTooShortForFragments;
      if (!seeds[at].empty() && !(is_short && are_chosen[at])) continue;
      add_slides(query.points, targets[at].points, kinds[0].seeds, seeds[at]);
    }
  });
}

}  // namespace inspan
