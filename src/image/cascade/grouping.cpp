#include "image/cascade/grouping.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <span>
#include <tuple>

namespace inspan {
namespace {

constexpr double kTolerance = 0.2;

class Clusters {
 public:
  explicit Clusters(std::size_t count) : parents_(count) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  std::size_t root(std::size_t member) {
    while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
    return member;
  }
  void join(std::size_t one, std::size_t other) { parents_[root(other)] = root(one); }

 private:
  std::vector<std::size_t> parents_;
};

auto sort_key(const Detection& window) {
  return std::tuple(window.box.width, window.box.height, window.box.y, window.box.x);
}

/// Joins a window with each of one size whose four edges all lie near its own.
void join_near(const std::vector<Detection>& windows, std::size_t own, Range others,
               Clusters& clusters) {
  const Box& box = windows[own].box;
  const Box& size = windows[others.begin].box;
  const auto reach = static_cast<std::int32_t>(
      kTolerance * (std::min(box.width, size.width) + std::min(box.height, size.height)) * 0.5);
  const auto span = [&](std::int32_t start, std::int32_t excess) {
    return std::pair(start - reach + std::max(excess, 0), start + reach + std::min(excess, 0));
  };
  const auto [left, right] = span(box.x, box.width - size.width);
  const auto [top, bottom] = span(box.y, box.height - size.height);
  if (left > right) return;
  const Detection* const end = windows.data() + others.end;
  const auto first_from = [&](const Detection* from, std::int32_t y) {
    return std::ranges::lower_bound(from, end, std::pair(y, left), {}, [](const Detection& window) {
      return std::pair(window.box.y, window.box.x);
    });
  };
  for (const Detection* other = first_from(&windows[others.begin], top);
       other != end && other->box.y <= bottom;) {
    if (other->box.x < left || other->box.x > right) {
      other = first_from(other, other->box.y + (other->box.x < left ? 0 : 1));
    } else {
      clusters.join(own, static_cast<std::size_t>(other++ - windows.data()));
    }
  }
}

/// The windows are in the order of sort_key.
Clusters cluster(const std::vector<Detection>& windows, Job& job) {
  std::vector<Range> sizes;
  for (std::size_t at = 0; at < windows.size(); ++at) {
    const Box& box = windows[at].box;
    if (at == 0 || box.width != windows[at - 1].box.width ||
        box.height != windows[at - 1].box.height) {
      sizes.push_back({at, at});
    }
    ++sizes.back().end;
  }
  Clusters clusters(windows.size());
  for (std::size_t own = 0; own < sizes.size(); ++own) {
    const Box& box = windows[sizes[own].begin].box;
    for (const Range others : std::span(sizes).subspan(own)) {
      if (windows[others.begin].box.width - box.width > kTolerance * (box.width + box.height))
        break;
      for (std::size_t at = sizes[own].begin; at < sizes[own].end; ++at) {
        if (at % 1024 == 0) job.checkpoint();
        join_near(windows, at, others, clusters);
      }
    }
  }
  return clusters;
}

std::vector<Detection> means(const std::vector<Detection>& windows, Clusters& clusters,
                             std::int64_t neighbors) {
  struct Total {
    std::array<std::int64_t, 4> sums{};
    std::int32_t votes = 0;
    double score = 0;
  };
  std::vector<Total> totals(windows.size());
  for (std::size_t at = 0; at < windows.size(); ++at) {
    Total& total = totals[clusters.root(at)];
    const auto [x, y, width, height] = windows[at].box;
    std::ranges::transform(total.sums, std::array{x, y, width, height}, total.sums.begin(),
                           std::plus());
    total.score = total.votes++ == 0 ? windows[at].score : std::max(total.score, windows[at].score);
  }
  std::vector<Detection> found;
  for (const Total& total : totals) {
    if (total.votes <= neighbors) continue;
    const auto mean = [&](std::size_t field) {
      return static_cast<std::int32_t>(std::lrint(static_cast<float>(total.sums[field]) *
                                                  (1 / static_cast<float>(total.votes))));
    };
    found.push_back({{mean(0), mean(1), mean(2), mean(3)}, total.score, total.votes});
  }
  return found;
}

bool yields_to(const Detection& inner, const Detection& outer) {
  if (inner.votes >= 3 && outer.votes <= inner.votes) return false;
  const Box& a = inner.box;
  const Box& b = outer.box;
  const auto across = std::lrint(b.width * kTolerance);
  const auto down = std::lrint(b.height * kTolerance);
  return a.x >= b.x - across && a.y >= b.y - down && a.x + a.width <= b.x + b.width + across &&
         a.y + a.height <= b.y + b.height + down;
}

}  // namespace

std::vector<Detection> group_windows(std::vector<Detection> windows, std::int64_t neighbors,
                                     Job& job) {
  if (neighbors <= 0) return windows;
  std::ranges::sort(windows, {}, sort_key);
  Clusters clusters = cluster(windows, job);
  const std::vector<Detection> groups = means(windows, clusters, neighbors);
  std::vector<Detection> kept;
  for (const Detection& group : groups) {
    job.checkpoint();
    const auto covers = [&](const Detection& other) {
      return &other != &group && yields_to(group, other);
    };
    if (std::ranges::none_of(groups, covers)) kept.push_back(group);
  }
  return kept;
}

}  // namespace inspan
