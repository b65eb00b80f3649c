#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "inspan/tracks.h"
#include "support/expect_error.h"

namespace inspan {
namespace {

using Spans = std::vector<std::pair<std::int64_t, std::int64_t>>;

/// Ten frames a second. A letter shows an object, a capital after a cut; a dot shows none.
std::vector<DetectedFrame> story(std::string_view letters) {
  std::vector<DetectedFrame> frames;
  for (const char letter : letters) {
    const auto index = static_cast<std::int32_t>(frames.size());
    DetectedFrame& frame = frames.emplace_back(DetectedFrame{index, index * 0.1});
    frame.cut = letter >= 'A' && letter <= 'Z';
    const int lane = (letter | ' ') - 'a';
    if (letter != '.') frame.found.push_back({{index, 100 * lane, 40, 40}, 1, 5});
  }
  return frames;
}

std::vector<Track> tracks_of(const std::vector<DetectedFrame>& frames, TrackRules rules = {}) {
  Tracker tracker(rules);
  for (const DetectedFrame& frame : frames) tracker.add(frame);
  return tracker.finish();
}

Spans spans_of(std::string_view letters, TrackRules rules = {}) {
  Spans spans;
  for (const Track& track : tracks_of(story(letters), rules)) {
    spans.emplace_back(track.first_index, track.last_index);
  }
  return spans;
}

TEST(Tracker, AnObjectSeenForFiveSecondsIsOneRecordWithItsBestBox) {
  std::vector<DetectedFrame> frames = story(".." + std::string(51, 'a'));
  frames[20].found[0].votes = frames[30].found[0].votes = 9;
  frames[30].found[0].score = 2;
  frames[40].found[0].score = 7;
  const Track expected{2, 52, 2 * 0.1, 52 * 0.1, 51, {{30, 0, 40, 40}, 2, 9}, 30, 30 * 0.1};
  EXPECT_EQ(tracks_of(frames), std::vector{expected});
}

TEST(Tracker, FollowsItsRules) {
  EXPECT_EQ(spans_of("aaa..aaa", {.max_gap = 0.3}), (Spans{{0, 7}}));
  EXPECT_EQ(spans_of("aaa...aaa", {.max_gap = 0.3}), (Spans{{0, 2}, {6, 8}}));
  EXPECT_EQ(spans_of("aaa.aaa", {.max_gap = 0}), (Spans{{0, 2}, {4, 6}}));
  EXPECT_EQ(spans_of("aaaAaa"), (Spans{{0, 2}, {3, 5}}));
  EXPECT_EQ(spans_of("aaaB.aaa"), (Spans{{0, 2}, {5, 7}}));
  EXPECT_EQ(spans_of("ababab.cc"), (Spans{{0, 4}, {1, 5}}));
  EXPECT_EQ(spans_of("a.b", {.min_length = 1}), (Spans{{0, 0}, {2, 2}}));
  EXPECT_EQ(spans_of("aaaa", {.min_overlap = 0.99}), Spans());
  EXPECT_TRUE(fails(ErrorCode::invalid_argument, "max_gap", [] { Tracker({.max_gap = -1}); }));
}

TEST(Tracker, OrderRepeatsAndSettlingChangeNothing) {
  for (unsigned seed = 0; seed < 50; ++seed) {
    std::mt19937 random(seed);
    const auto below = [&](unsigned limit) { return static_cast<std::int32_t>(random() % limit); };
    std::vector<DetectedFrame> frames = story(std::string(80, '.'));
    for (DetectedFrame& frame : frames) {
      frame.cut = below(30) == 0;
      for (int count = below(5); count > 0; --count) {
        frame.found.push_back({{below(90), below(20), 40, 40}, 1.0 * below(3), below(3)});
      }
    }
    const std::vector<Track> expected = tracks_of(frames, {.max_gap = 0.3});
    ASSERT_GT(expected.size(), 2U);

    std::vector<DetectedFrame> delivered = frames;
    std::ranges::sample(frames, std::back_inserter(delivered), 40, random);
    std::ranges::shuffle(delivered, random);
    Tracker tracker({.max_gap = 0.3});
    std::vector<Track> tracks;
    std::vector<bool> has_come(frames.size());
    for (const DetectedFrame& frame : delivered) {
      tracker.add(frame);
      has_come[static_cast<std::size_t>(frame.index)] = true;
      const auto first_missing = std::find(has_come.begin(), has_come.end(), false);
      std::ranges::copy(tracker.settle(first_missing - has_come.begin()),
                        std::back_inserter(tracks));
    }
    std::ranges::copy(tracker.finish(), std::back_inserter(tracks));
    sort_tracks(tracks);
    EXPECT_EQ(tracks, expected);
  }
}

}  // namespace
}  // namespace inspan
