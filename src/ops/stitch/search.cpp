#include "ops/stitch/search.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

#include "image/filters/compare.h"
#include "image/filters/gaussian.h"
#include "image/transforms/shrink.h"

namespace inspan {
namespace {

// Halving ends when every shift can be tried in about a millisecond, or when too little is left.
constexpr double kAffordablePairs = 1.5e8;
constexpr double kMinPixels = 2500;
constexpr int kShortestSide = 16;

constexpr std::size_t kCandidates = 48;
constexpr std::size_t kMinCandidates = 3;
/// As much as about a hundred pixels that do not match, so that a small or blank overlap cannot
/// win.
constexpr double kDoubt = 8000;
constexpr double kPixelsForConfidence = 500;
/// Unrelated photographs' best score stays below this over the root of the overlap's pixels.
constexpr double kChance = 7;
constexpr double kRivalsShare = 0.93;

struct Scored {
  Shift shift;
  double score = 0;
  double overlap = 0;

  /// The better comes first.
  bool operator<(const Scored& other) const {
    return std::tie(other.score, other.overlap, shift.y, shift.x) <
           std::tie(score, overlap, other.shift.y, other.shift.x);
  }
};

/// Sorts them, and keeps the best of each neighbourhood.
void thin_out(std::vector<Scored>& all, std::size_t most) {
  std::sort(all.begin(), all.end());
  std::vector<Scored> kept;
  for (const Scored& one : all) {
    const auto is_near = [&](const Scored& better) {
      return std::abs(one.shift.x - better.shift.x) <= 2 &&
             std::abs(one.shift.y - better.shift.y) <= 2;
    };
    if (kept.size() < most && std::ranges::none_of(kept, is_near)) kept.push_back(one);
  }
  all = std::move(kept);
}

/// Both images at one size.
class Pair {
 public:
  Pair(ImagePyramid& first, ImagePyramid& second, std::size_t level, bool by_detail,
       double min_overlap, Job& job)
      : first_(by_detail ? first.detail(level, job) : first.grey(level, job)),
        second_(by_detail ? second.detail(level, job) : second.grey(level, job)),
        own_(bounds_of(first_)),
        other_(bounds_of(second_)),
        by_detail_(by_detail),
        // Halving drops odd rows and rounds shifts, which must not shut out the least overlap.
        min_overlap_(std::max(
            1.0, (level > 0 ? 0.8 : 1) * min_overlap * std::min(area_of(own_), area_of(other_)))),
        job_(job) {}

  [[nodiscard]] std::vector<Scored> best_of_all() const {
    constexpr std::size_t kBatch = std::size_t{1} << 20U;
    constexpr std::size_t kKept = 16 * kCandidates;
    std::vector<Scored> best;
    std::vector<Shift> batch;
    for (std::int32_t y = 1 - other_.height; y < own_.height; ++y) {
      job_.checkpoint();
      for (std::int32_t x = 1 - other_.width; x < own_.width; ++x) offer({x, y}, batch);
      if (batch.size() < kBatch && y + 1 < own_.height) continue;
      add_scores(batch, best);
      batch.clear();
      if (best.size() <= kKept) continue;
      std::nth_element(best.begin(), best.begin() + kKept, best.end());
      best.resize(kKept);
    }
    thin_out(best, kCandidates);
    return best;
  }

  /// From those of half the size, moves each to a neighbour for as long as that is better.
  [[nodiscard]] std::vector<Scored> refined(const std::vector<Scored>& coarse) const {
    constexpr int kMaxSteps = 16;
    std::vector<Scored> found;
    Known known;
    std::vector<Shift> moving;
    moving.reserve(coarse.size());
    for (const Scored& one : coarse) moving.push_back(allowed({2 * one.shift.x, 2 * one.shift.y}));
    for (int step = 1; !moving.empty(); ++step) {
      std::vector<Shift> around;
      std::vector<std::size_t> ends;
      for (const Shift centre : moving) {
        for (int at = 0; at < 9; ++at)
          offer({centre.x + at % 3 - 1, centre.y + at / 3 - 1}, around);
        ends.push_back(around.size());
      }
      const std::vector<Scored> scored = scores_of(around, known);
      std::vector<Shift> moved;
      for (std::size_t at = 0, begin = 0; at < moving.size(); begin = ends[at++]) {
        if (begin == ends[at]) continue;
        const Scored best = *std::min_element(&scored[begin], scored.data() + ends[at]);
        best.shift == moving[at] || step == kMaxSteps ? found.push_back(best)
                                                      : moved.push_back(best.shift);
      }
      moving = std::move(moved);
    }
    thin_out(found, kCandidates);
    return found;
  }

  [[nodiscard]] Scored score_of(Shift shift) const {
    std::vector<Scored> scored;
    add_scores({shift}, scored);
    return scored[0];
  }

 private:
  using Known = std::map<std::pair<std::int32_t, std::int32_t>, Scored>;

  /// Sums only for those that are not known yet.
  std::vector<Scored> scores_of(const std::vector<Shift>& shifts, Known& known) const {
    std::vector<Shift> unknown;
    for (const Shift shift : shifts) {
      if (known.try_emplace({shift.x, shift.y}).second) unknown.push_back(shift);
    }
    std::vector<Scored> scored;
    add_scores(unknown, scored);
    for (const Scored& one : scored) known[{one.shift.x, one.shift.y}] = one;
    scored.clear();
    for (const Shift shift : shifts) scored.push_back(known[{shift.x, shift.y}]);
    return scored;
  }

  [[nodiscard]] double overlap_at(Shift shift) const {
    return area_of(intersection(own_, {shift.x, shift.y, other_.width, other_.height}));
  }

  /// Moves a shift towards the middle until it gives the least overlap, if any does.
  [[nodiscard]] Shift allowed(Shift shift) const {
    const Shift middle{(own_.width - other_.width) / 2, (own_.height - other_.height) / 2};
    while (overlap_at(shift) < min_overlap_ && shift != middle) {
      shift = {shift.x + std::clamp(middle.x - shift.x, -1, 1),
               shift.y + std::clamp(middle.y - shift.y, -1, 1)};
    }
    return shift;
  }

  void offer(Shift shift, std::vector<Shift>& shifts) const {
    if (overlap_at(shift) >= min_overlap_) shifts.push_back(shift);
  }

  void add_scores(const std::vector<Shift>& shifts, std::vector<Scored>& scored) const {
    if (shifts.empty()) return;
    const Array table = sum_differences(first_, second_, shifts, job_);
    const auto sums = table.values<std::int64_t>();
    scored.reserve(scored.size() + shifts.size());
    for (std::size_t at = 0; at < shifts.size(); ++at) {
      const auto direct = static_cast<double>(sums[2 * at]);
      const auto negative = static_cast<double>(sums[2 * at + 1]);
      const double overlap = overlap_at(shifts[at]);
      scored.push_back(
          {shifts[at],
           by_detail_ ? (negative - direct) / (negative + direct + kDoubt) : -direct / overlap,
           overlap});
    }
  }

  Array first_;
  Array second_;
  Box own_;
  Box other_;
  bool by_detail_;
  double min_overlap_;
  Job& job_;
};

std::size_t coarsest_level(Box own, Box other) {
  std::size_t level = 0;
  while (area_of(own) * area_of(other) > kAffordablePairs) {
    for (Box* box : {&own, &other}) *box = {0, 0, box->width / 2, box->height / 2};
    if (std::min(area_of(own), area_of(other)) < kMinPixels ||
        std::min({own.width, own.height, other.width, other.height}) < kShortestSide)
      break;
    ++level;
  }
  return level;
}

/// The best agreement beyond chance at any size that leaves enough pixels: noise spoils the finest.
double confidence_of(ImagePyramid& first, ImagePyramid& second, Shift shift, Job& job) {
  double confidence = 0;
  Box overlap = intersection(bounds_of(first.grey(0, job)), placed(second.grey(0, job), shift));
  for (int level = 0;; ++level) {
    const auto halved = [&](std::int32_t place) {
      return static_cast<std::int32_t>(std::lround(std::ldexp(place, -level)));
    };
    const Scored found = Pair(first, second, static_cast<std::size_t>(level), true, 0, job)
                             .score_of({halved(shift.x), halved(shift.y)});
    const double chance = kChance / std::sqrt(found.overlap);
    if (chance < 1) confidence = std::max(confidence, (found.score - chance) / (1 - chance));
    overlap = {0, 0, overlap.width / 2, overlap.height / 2};
    if (area_of(overlap) < kPixelsForConfidence || std::min(overlap.width, overlap.height) < 4)
      return confidence;
  }
}

}  // namespace

const Array& ImagePyramid::grey(std::size_t level, Job& job) {
  while (levels_.size() <= level) levels_.push_back({downscaled(levels_.back().grey, 2, job), {}});
  return levels_[level].grey;
}

const Array& ImagePyramid::detail(std::size_t level, Job& job) {
  const Array& image = grey(level, job);
  std::optional<Array>& kept = levels_[level].detail;
  if (!kept) kept = soft_sign(gaussian_blur(image, 0.7, job), gaussian_blur(image, 1.8, job), job);
  return *kept;
}

std::optional<Join> find_join(ImagePyramid& first, ImagePyramid& second,
                              const StitchParameters& parameters, Job& job) {
  const std::size_t coarsest =
      coarsest_level(bounds_of(first.grey(0, job)), bounds_of(second.grey(0, job)));
  // Grey levels would send the coarse search to any two patches of sky, so only the last step uses
  // them.
  const auto pair_at = [&](std::size_t level) {
    return Pair(first, second, level, parameters.exposure || level > 0, parameters.min_overlap,
                job);
  };
  std::size_t level = parameters.exhaustive ? 0 : coarsest;
  std::vector<Scored> best = pair_at(level).best_of_all();
  for (std::size_t most = kCandidates; level > 0 && !best.empty();
       most = std::max(most / 3, kMinCandidates)) {
    best.resize(std::min(best.size(), most));
    best = pair_at(--level).refined(best);
  }
  if (best.empty()) return std::nullopt;
  Join join{best[0].shift, confidence_of(first, second, best[0].shift, job)};
  const double least = best[0].score - (1 - kRivalsShare) * std::abs(best[0].score);
  if (best.size() > 1 && best[1].score >= least) join.rival = best[1].shift;
  return join;
}

}  // namespace inspan
