#include "structure/alignment/aligner.h"

#include <algorithm>
#include <numeric>

#include "schedule/executor.h"
#include "structure/alignment/align_tasks.h"
#include "structure/alignment/seeds.h"

namespace inspan {
namespace {

constexpr std::size_t kShortestCoarseChain = 50;
constexpr std::size_t kShortestDomain = 70;

/// Refines every pose that is left, and keeps the best.
struct Stage {
  std::vector<SeedKind> seeds{};  ///< Added first.
  bool is_coarse = false;
  double widening = 0;  ///< Added to d0, in angstroms: a smoother score has fewer false tops.
  int rounds = 1;
  int steps = 1;
  std::size_t poses_kept = 1;  ///< For each target.
  double targets_kept = 0;     ///< As a multiple of those wanted; 0 keeps all.
  double favourites = 0;       ///< The share of those that goes to the caller's first targets.
  double targets_seeded = 1;   ///< The share of the targets that gets the seeds: the best so far.
};

/// Chosen on related and unrelated SCOPe domains; docs/speed.md has what they achieve.
std::vector<Stage> schedule_for(Effort effort, std::size_t shorter) {
  const std::vector<SeedKind> quick_seeds = {{.step = 2, .stride = 3, .seeds = 8},
                                             {.step = 4, .stride = 4, .seeds = 8},
                                             {.step = 7, .stride = 5, .seeds = 6}};
  if (effort == Effort::screening) {
    return {{.seeds = {{.step = 4, .stride = 4, .seeds = 3, .sparsity = 2}},
             .is_coarse = true,
             .widening = 4,
             .steps = 3,
             .poses_kept = 2,
             .targets_kept = 1.2,
             .favourites = 0.6},
            {.seeds = {{.step = 2, .stride = 3, .seeds = 4, .sparsity = 2},
                       {.step = 7, .stride = 4, .seeds = 2, .sparsity = 2}},
             .is_coarse = true,
             .widening = 3,
             .steps = 3,
             .poses_kept = 2,
             .targets_kept = 1},
            {.seeds = quick_seeds,
             .is_coarse = true,
             .widening = 3,
             .steps = 3,
             .poses_kept = 2,
             .targets_seeded = 0.2},
            {.is_coarse = true, .widening = 1, .steps = 2},
            {.widening = 0.8, .steps = 3}};
  }
  if (effort == Effort::quick) {
    return {{.seeds = quick_seeds,
             .is_coarse = true,
             .widening = 3,
             .steps = 3,
             .poses_kept = 6,
             .targets_kept = 1.2},
            {.is_coarse = true,
             .widening = 1,
             .rounds = 2,
             .steps = 2,
             .poses_kept = 2,
             .targets_kept = 1},
            {.widening = 0.8, .steps = 3}};
  }
  if (shorter < kShortestDomain) {  // Its d0 is so small that the score has many narrow tops.
    return {{.seeds = {{.step = 1, .zones = 16, .seeds = 96},
                       {.step = 2, .zones = 8, .seeds = 48},
                       {.step = 4, .zones = 4, .seeds = 16}},
             .widening = 0.8,
             .rounds = 2,
             .steps = 2,
             .poses_kept = 32},
            {.rounds = 2, .steps = 4}};
  }
  return {{.seeds = {{.step = 2, .stride = 2, .zones = 2, .seeds = 24},
                     {.step = 4, .stride = 2, .zones = 2, .seeds = 24},
                     {.step = 8, .stride = 2, .zones = 2, .seeds = 16}},
           .is_coarse = true,
           .widening = 2,
           .rounds = 2,
           .steps = 2,
           .poses_kept = 16},
          {.is_coarse = true, .widening = 1, .steps = 2, .poses_kept = 8},
          {.widening = 0.8, .rounds = 2, .steps = 2}};
}

std::size_t share_of(std::size_t count, double share) {
  return static_cast<std::size_t>(share * static_cast<double>(count));
}

bool are_alike(const Pose& one, const Pose& other) {
  const RigidTransform first = motion_of(one);
  const RigidTransform second = motion_of(other);
  return dot(first.rotation, second.rotation) > 2.98 &&
         squared(first.translation - second.translation) < 4;
}

std::vector<Pose> best_apart(std::span<const Pose> given, std::size_t most) {
  std::vector<Pose> poses(given.begin(), given.end());
  std::ranges::stable_sort(poses, std::greater(), &Pose::score);
  std::vector<Pose> kept;
  for (const Pose& pose : poses) {
    if (kept.size() == most) break;
    if (std::ranges::none_of(kept, [&](const Pose& other) { return are_alike(pose, other); }))
      kept.push_back(pose);
  }
  return kept;
}

/// The targets that are still in the running, by rising length, each with its poses, best first.
class ActiveTargets {
 public:
  ActiveTargets(const Trace& query, std::vector<Trace> targets, Job& job)
      : query_(query),
        targets_(std::move(targets)),
        numbers_(targets_.size()),
        poses_(targets_.size()),
        job_(job) {
    std::iota(numbers_.begin(), numbers_.end(), 0);
    std::vector<std::size_t> order = numbers_;
    std::ranges::stable_sort(order, {}, [&](std::size_t at) { return targets_[at].points.size(); });
    keep(order);
  }

  void run(Stage stage) {
    if (!stage.seeds.empty()) {
      std::vector<bool> are_chosen(targets_.size(), stage.targets_seeded == 1);
      if (stage.targets_seeded < 1) {
        for (const std::size_t at : best(share_of(targets_.size(), stage.targets_seeded), 0))
          are_chosen[at] = true;
      }
      add_seeds(query_, targets_, forms_, stage.seeds, are_chosen, poses_, job_);
    }
    if (stage.is_coarse &&
        std::min(query_.points.size(), targets_.back().points.size()) < kShortestCoarseChain) {
      stage.is_coarse = false;
      stage.widening /= 2;
    }
    const auto form = stage.is_coarse ? &Trace::coarse : &Trace::points;
    const std::vector<float> query = with_squares(query_.*form);
    const PackedTraces& packed = packed_once(targets_, form, forms_);
    const std::vector<TrialRecord> trials = trials_for(stage, packed);
    TrialTask task({query, packed.numbers, stage.rounds, stage.steps}, packed.storage, trials);
    execute(task, job_);
    std::span<const Pose> results = task.results<Pose>();
    for (std::vector<Pose>& poses : poses_) {
      const std::size_t count = poses.size();
      poses = best_apart(results.first(count), stage.poses_kept);
      results = results.subspan(count);
    }
  }

  /// Those with the caller's first numbers stay whatever they score.
  void keep_best(std::size_t count, std::size_t favourites) {
    if (count < targets_.size()) keep(best(count, favourites));
  }

  /// After a coarse stage, whose score has a term for one residue in three.
  void keep_near(double mean_tm) {
    constexpr double kLeastShare = 0.8;  // That a later stage was seen to make up for.
    std::vector<std::size_t> order;
    for (std::size_t at = 0; at < targets_.size(); ++at) {
      if (kCoarseResidues * promise(at) >= kLeastShare * mean_tm) order.push_back(at);
    }
    keep(order);
  }

  [[nodiscard]] bool empty() const { return targets_.empty(); }

  /// The last stage must have kept one pose for each target.
  std::vector<AlignedTarget> finish() {
    const ProfileScope scope(job_.profiler(), "score");
    const std::vector<float> query = with_squares(query_.points);
    const PackedTraces& packed = packed_once(targets_, &Trace::points, forms_);
    const std::vector<TrialRecord> trials = trials_for({}, packed);
    std::vector<AlignedTarget> aligned(trials.size());
    job_.parallel_for(trials.size(), kMostLanes, [&](Range range) {
      std::array<Pose, kMostLanes> poses;
      std::array<Partners, kMostLanes> partners;
      refine_trials({query, packed.numbers, 1, 2},
                    std::span(trials).subspan(range.begin, range.size()), poses.data(),
                    partners.data(), job_.simd());
      for (std::size_t at = range.begin; at < range.end; ++at) {
        aligned[at] = {numbers_[at],
                       {query_, targets_[at], partners[at - range.begin], poses[at - range.begin]}};
      }
    });
    return aligned;
  }

 private:
  /// A pose's score is a sum over the pairs, by the shorter chain's d0.
  [[nodiscard]] double promise(std::size_t at) const {
    return poses_[at][0].score * (0.5 / static_cast<double>(query_.points.size()) +
                                  0.5 / static_cast<double>(targets_[at].points.size()));
  }

  /// Their places, in rising order.
  [[nodiscard]] std::vector<std::size_t> best(std::size_t count, std::size_t favourites) const {
    std::vector<std::size_t> order(targets_.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::stable_sort(order, std::greater(), [&](std::size_t at) {
      return std::pair(numbers_[at] < favourites, promise(at));
    });
    order.resize(count);
    std::ranges::sort(order);
    return order;
  }

  void keep(const std::vector<std::size_t>& order) {
    const auto pick = [&]<class Item>(std::vector<Item>& items) {
      std::vector<Item> kept;
      kept.reserve(order.size());
      for (const std::size_t at : order) kept.push_back(std::move(items[at]));
      items = std::move(kept);
    };
    pick(targets_);
    pick(numbers_);
    pick(poses_);
    for (PackedTraces& packed : forms_) pick(packed.firsts);
  }

  [[nodiscard]] std::vector<TrialRecord> trials_for(const Stage& stage,
                                                    const PackedTraces& packed) const {
    const auto square = [](double distance) { return static_cast<float>(distance * distance); };

    std::vector<TrialRecord> trials;
    for (std::size_t at = 0; at < targets_.size(); ++at) {
      const std::size_t shorter = std::min(query_.points.size(), targets_[at].points.size());
      const double distance = tm_distance(shorter);
      TrialRecord trial{{},
                        square(distance + stage.widening),
                        square(tm_reach(shorter) + (stage.is_coarse ? stage.widening : 0)),
                        square(distance + (stage.is_coarse ? 1 : 0)),
                        packed.firsts[at],
                        static_cast<std::int32_t>((targets_[at].*packed.form).size())};
      for (const Pose& pose : poses_[at]) {
        trial.pose = pose;
        trials.push_back(trial);
      }
    }
    return trials;
  }

  const Trace& query_;
  std::vector<Trace> targets_;
  std::vector<std::size_t> numbers_;  // The caller's.
  std::vector<std::vector<Pose>> poses_;
  PackedForms forms_;
  Job& job_;
};

}  // namespace

std::vector<AlignedTarget> align_best(const Trace& query, std::vector<Trace> targets, Wanted wanted,
                                      Effort effort, Job& job) {
  const std::size_t top = wanted.top;
  if (targets.empty()) return {};
  std::size_t longest = 0;
  for (const Trace& target : targets) longest = std::max(longest, target.points.size());
  ActiveTargets race(query, std::move(targets), job);
  for (const Stage& stage : schedule_for(effort, std::min(query.points.size(), longest))) {
    race.run(stage);
    if (stage.targets_kept == 0) continue;
    const std::size_t kept = share_of(top + 10, stage.targets_kept);
    race.keep_best(kept, share_of(kept, stage.favourites));
    if (wanted.mean_tm > 0) race.keep_near(wanted.mean_tm);
    if (race.empty()) return {};
  }
  std::vector<AlignedTarget> aligned = race.finish();
  std::ranges::sort(aligned, {}, [](const AlignedTarget& one) {
    return std::pair(-one.alignment.mean_tm(), one.target);
  });
  aligned.resize(std::min(aligned.size(), top));
  return aligned;
}

}  // namespace inspan
