#include "ops/hough/peaks.h"

#include <algorithm>
#include <array>
#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "ops/hough/peaks.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace inspan::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;
using Ints = hn::CappedTag<std::int32_t, 16>;

/// One angle's votes by bin. Bins and angles that are not stored have none.
class Row {
 public:
  Row(const HoughSpace& space, std::span<const std::int32_t> votes, std::size_t angle) {
    if (angle >= space.angles().size()) return;
    cells_ = &votes[angle * space.row_cells()];
    first_ = space.angles()[angle].first_bin;
    end_ = first_ + static_cast<std::int32_t>(space.row_cells());
  }

  [[nodiscard]] HWY_INLINE hn::Vec<Ints> from(std::int32_t bin) const {
    constexpr auto kLanes = static_cast<std::int32_t>(hn::MaxLanes(Ints()));
    if (bin >= first_ && bin + kLanes <= end_) return hn::LoadU(Ints(), cells_ + (bin - first_));
    std::array<std::int32_t, kLanes> some{};
    for (std::int32_t at = std::max(bin, first_); at < std::min(bin + kLanes, end_); ++at) {
      some[static_cast<std::size_t>(at - bin)] = cells_[at - first_];
    }
    return hn::LoadU(Ints(), some.data());
  }

 private:
  const std::int32_t* cells_ = nullptr;
  std::int32_t first_ = 0;
  std::int32_t end_ = 0;
};

void scan(const HoughSpace& space, std::span<const std::int32_t> votes, std::int32_t threshold,
          Range angles, std::vector<Peak>& peaks) {
  const Ints d;
  const std::size_t row_cells = space.row_cells();
  for (std::size_t angle = angles.begin; angle < angles.end; ++angle) {
    const Row earlier(space, votes, angle - 1);
    const Row own(space, votes, angle);
    const Row later(space, votes, angle + 1);
    const std::int32_t* cells = &votes[angle * row_cells];
    const std::int32_t first_bin = space.angles()[angle].first_bin;
    for (std::size_t cell = 0; cell < row_cells; cell += hn::Lanes(d)) {
      const auto count = hn::LoadU(d, cells + cell);
      if (hn::AllFalse(d, count > hn::Set(d, threshold))) continue;
      const std::int32_t bin = first_bin + static_cast<std::int32_t>(cell);
      const auto to_beat =
          hn::Max(hn::Max(own.from(bin - 1), earlier.from(bin)), hn::Set(d, threshold));
      const auto to_equal = hn::Max(own.from(bin + 1), later.from(bin));
      std::array<std::uint8_t, 8> mask{};
      hn::StoreMaskBits(d, hn::AndNot(to_equal > count, count > to_beat), mask.data());
      for (std::uint32_t lanes = mask[0] + 256U * mask[1]; lanes != 0; lanes &= lanes - 1) {
        const std::size_t lane = hwy::Num0BitsBelowLS1Bit_Nonzero32(lanes);
        const std::int32_t peak = bin + static_cast<std::int32_t>(lane);
        if (peak < space.lowest_bin() || peak >= space.lowest_bin() + space.bin_count()) continue;
        peaks.push_back({cells[cell + lane], static_cast<std::uint32_t>(angle), peak});
      }
    }
  }
}

}  // namespace
}  // namespace inspan::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace inspan {
namespace {

/// Joins the lists with the most votes first, keeping the order of equals.
std::vector<Peak> strongest_first(const std::vector<std::vector<Peak>>& lists,
                                  std::int32_t threshold) {
  std::size_t total = 0;
  std::int32_t most = threshold;
  for (const std::vector<Peak>& list : lists) {
    total += list.size();
    for (const Peak& peak : list) most = std::max(most, peak.votes);
  }
  std::vector<Peak> sorted;
  const auto levels = static_cast<std::size_t>(most - threshold);
  if (levels > 16 * total) {
    for (const std::vector<Peak>& list : lists) {
      sorted.insert(sorted.end(), list.begin(), list.end());
    }
    std::ranges::stable_sort(sorted, std::greater(), &Peak::votes);
    return sorted;
  }
  std::vector<std::size_t> place(levels);  // Many peaks have few levels: count them.
  const auto rank = [&](const Peak& peak) { return static_cast<std::size_t>(most - peak.votes); };
  for (const std::vector<Peak>& list : lists) {
    for (const Peak& peak : list) ++place[rank(peak)];
  }
  std::exclusive_scan(place.begin(), place.end(), place.begin(), std::size_t{0});
  sorted.resize(total);
  for (const std::vector<Peak>& list : lists) {
    for (const Peak& peak : list) sorted[place[rank(peak)]++] = peak;
  }
  return sorted;
}

}  // namespace

std::vector<Peak> find_peaks(const HoughSpace& space, std::span<const std::int32_t> votes,
                             std::int32_t threshold, Job& job) {
  constexpr std::size_t kCellsPerPiece = std::size_t{1} << 15;
  const ProfileScope scope(job.profiler(), "peaks");
  const auto scan_rows = INSPAN_SIMD_TABLE(scan)[job.simd()];
  const std::size_t grain = ceil_div(kCellsPerPiece, space.row_cells());
  std::vector<std::vector<Peak>> lists(ceil_div(space.angles().size(), grain));
  job.parallel_for(space.angles().size(), grain, [&](Range angles) {
    std::vector<Peak> found;
    scan_rows(space, votes, threshold, angles, found);
    lists[angles.begin / grain] = std::move(found);
  });
  return strongest_first(lists, threshold);
}

}  // namespace inspan
#endif
