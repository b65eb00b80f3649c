#include "core/range_set.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "core/memory/lru_cache.h"

namespace inspan {
namespace {

TEST(RangeSet, AgreesWithASetOfFlags) {
  std::mt19937 random(1);
  const auto any_range = [&] {
    const std::size_t begin = random() % 50;
    return Range{begin, begin + random() % 10};
  };
  RangeSet set;
  std::vector<bool> flags(60);
  for (int round = 0; round < 2000; ++round) {
    const Range changed = any_range();
    const bool adds = random() % 2 == 0;
    adds ? set.add(changed) : set.remove(changed);
    for (std::size_t at = changed.begin; at < changed.end; ++at) flags[at] = adds;

    const Range asked = any_range();
    std::array<std::vector<Range>, 2> runs;
    for (std::size_t at = asked.begin; at < asked.end; ++at) {
      std::vector<Range>& own = runs.at(flags[at] ? 1 : 0);
      if (own.empty() || own.back().end != at) own.push_back({at, at});
      ++own.back().end;
    }
    ASSERT_EQ(set.gaps(asked), runs[0]);
    ASSERT_EQ(set.within(asked), runs[1]);
    ASSERT_EQ(set.size(), std::count(flags.begin(), flags.end(), true));
  }
}

TEST(LruCache, ForgetsWhatWasUsedLongestAgo) {
  LruCache<int, 2> recent;
  recent.keep("one", std::make_shared<int>(1));
  recent.keep("two", std::make_shared<int>(2));
  EXPECT_EQ(*recent.find("one"), 1);
  recent.keep("three", std::make_shared<int>(3));
  EXPECT_EQ(recent.find("two"), nullptr);
  EXPECT_NE(recent.find("one"), nullptr);
}

}  // namespace
}  // namespace inspan
