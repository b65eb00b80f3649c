#include "core/range_set.h"

#include <algorithm>

namespace inspan {

void RangeSet::add(Range range) {
  if (range.empty()) return;
  const auto first = std::ranges::lower_bound(ranges_, range.begin, {}, &Range::end);
  auto last = first;
  for (; last != ranges_.end() && last->begin <= range.end; ++last) {
    range = {std::min(range.begin, last->begin), std::max(range.end, last->end)};
  }
  ranges_.insert(ranges_.erase(first, last), range);
}

void RangeSet::remove(Range range) {
  if (ranges_.empty() || range.empty()) return;
  const std::vector<Range> after = within({range.end, std::max(range.end, ranges_.back().end)});
  ranges_ = within({0, range.begin});
  ranges_.insert(ranges_.end(), after.begin(), after.end());
}

std::vector<Range> RangeSet::within(Range range) const {
  std::vector<Range> parts;
  for (const Range held : ranges_) {
    const Range common{std::max(held.begin, range.begin), std::min(held.end, range.end)};
    if (common.begin < common.end) parts.push_back(common);
  }
  return parts;
}

std::vector<Range> RangeSet::gaps(Range range) const {
  std::vector<Range> parts;
  for (const Range held : within(range)) {
    if (range.begin < held.begin) parts.push_back({range.begin, held.begin});
    range.begin = held.end;
  }
  if (!range.empty()) parts.push_back(range);
  return parts;
}

std::size_t RangeSet::size() const {
  std::size_t positions = 0;
  for (const Range held : ranges_) positions += held.size();
  return positions;
}

}  // namespace inspan
