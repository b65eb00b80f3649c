#include "ops/cluster/gromos.h"

#include <algorithm>
#include <numeric>
#include <queue>

namespace inspan {
namespace {

/// Close pairs are kept once there are so few for each frame. Until then a cluster has twice as
/// many members, which repays comparing them again with all that are left.
constexpr std::size_t kPairsForFrame = 128;
constexpr std::uint32_t kUnassigned = UINT32_MAX;

class Gromos {
 public:
  Gromos(const Comparison& frames, double cutoff, Job& job)
      : frames_(frames),
        cutoff_(cutoff),
        job_(job),
        left_(frames.fitted.squares().size()),
        neighbours_(left_.size()),
        representatives_(left_.size(), kUnassigned) {
    std::iota(left_.begin(), left_.end(), 0);
  }

  std::vector<std::uint32_t> run() && {
    while (!count_neighbours()) {
      // Counting anew is cheaper than taking a very large cluster's part out of the counts.
      for (std::vector<std::uint32_t> members = take_largest();
           2 * members.size() < left_.size() && !discount(members);)
        members = take_largest();
    }
    finish_in_memory();
    return std::move(representatives_);
  }

 private:
  [[nodiscard]] std::size_t most_pairs() const { return kPairsForFrame * representatives_.size(); }

  /// Compares those of `rows` with those of `columns`, both by their places in `order`.
  void for_close_pairs(std::span<const std::uint32_t> order, Range rows, Range columns,
                       const std::function<void(std::span<const ClosePair>)>& take) const {
    const bool is_all = rows == columns && order.size() == representatives_.size();
    std::optional<Comparison> some;
    if (!is_all) some.emplace(Comparison{Frames(frames_.fitted, order), {}});
    for_each_close_pair(some ? *some : frames_, rows, columns, cutoff_, job_, take);
  }

  /// Of those that are left. True if `pairs_` could hold them all.
  bool count_neighbours() {
    std::ranges::fill(neighbours_, 0);
    pairs_.clear();
    if (left_.empty()) return true;
    std::size_t count = 0;
    const Range all{0, left_.size()};
    for_close_pairs(left_, all, all, [&](std::span<const ClosePair> found) {
      count += found.size();
      for (const ClosePair& close : found) {
        const FramePair pair{left_[close.first], left_[close.second]};
        ++neighbours_[pair.fixed];
        ++neighbours_[pair.moving];
        if (count <= most_pairs()) pairs_.push_back(pair);
      }
    });
    return count <= most_pairs();
  }

  std::vector<std::uint32_t> take_largest() {
    const std::uint32_t centre =
        std::ranges::max(left_, {}, [&](std::uint32_t frame) { return neighbours_[frame]; });
    std::vector<FramePair> row;
    for (const std::uint32_t frame : left_) {
      if (frame != centre) row.push_back({centre, frame});
    }
    std::vector<std::uint32_t> members = {centre};
    for (const FramePair pair : close_in_list(frames_, row, cutoff_, job_).pairs)
      members.push_back(pair.moving);
    for (const std::uint32_t member : members) representatives_[member] = centre;
    std::erase_if(left_,
                  [&](std::uint32_t frame) { return representatives_[frame] != kUnassigned; });
    return members;
  }

  /// Takes them out of the others' counts. True if few enough pairs are left to keep.
  bool discount(std::vector<std::uint32_t> order) {
    const Range members{0, order.size()};
    order.insert(order.end(), left_.begin(), left_.end());
    for_close_pairs(order, members, {members.end, order.size()},
                    [&](std::span<const ClosePair> found) {
                      for (const ClosePair& close : found) --neighbours_[order[close.second]];
                    });
    std::int64_t ends = 0;
    for (const std::uint32_t frame : left_) ends += neighbours_[frame];
    return std::cmp_less_equal(ends, 2 * most_pairs());
  }

  void finish_in_memory() {
    std::vector<std::size_t> firsts(neighbours_.size() + 1);
    std::inclusive_scan(neighbours_.begin(), neighbours_.end(), firsts.begin(), std::plus(),
                        std::size_t{0});
    firsts.back() = 2 * pairs_.size();
    std::vector<std::uint32_t> lists(firsts.back());
    for (const auto [one, other] : std::exchange(pairs_, {})) {
      lists[--firsts[one]] = other;
      lists[--firsts[other]] = one;
    }
    const auto around = [&](std::uint32_t frame) {
      return std::span(lists).subspan(firsts[frame], firsts[frame + 1] - firsts[frame]);
    };
    // A count in the queue may be too high, and is corrected when it comes up.
    std::priority_queue<std::pair<std::int32_t, std::uint32_t>> queue;
    for (const std::uint32_t frame : left_) queue.emplace(neighbours_[frame], ~frame);
    while (!queue.empty()) {
      const std::int32_t count = queue.top().first;
      const std::uint32_t centre = ~queue.top().second;
      queue.pop();
      if (representatives_[centre] != kUnassigned) continue;
      if (count != neighbours_[centre]) {
        queue.emplace(neighbours_[centre], ~centre);
        continue;
      }
      representatives_[centre] = centre;
      for (const std::uint32_t member : around(centre)) {
        if (representatives_[member] != kUnassigned) continue;
        representatives_[member] = centre;
        for (const std::uint32_t other : around(member)) --neighbours_[other];
      }
    }
  }

  const Comparison& frames_;
  double cutoff_;
  Job& job_;
  std::vector<std::uint32_t> left_;       // In rising order.
  std::vector<std::int32_t> neighbours_;  // Among those.
  std::vector<FramePair> pairs_;
  std::vector<std::uint32_t> representatives_;
};

}  // namespace

std::vector<std::uint32_t> gromos_representatives(const Comparison& frames, double cutoff,
                                                  Job& job) {
  return Gromos(frames, cutoff, job).run();
}

}  // namespace inspan
