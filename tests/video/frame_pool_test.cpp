#include "video/frame_pool.h"

#include <gtest/gtest.h>

#include <algorithm>

#include <latch>
#include <numeric>
#include <thread>

#include "core/fail.h"
#include "support/expect_error.h"

namespace inspan {
namespace {

class Counter final : public FrameSource {
 public:
  explicit Counter(std::int64_t count) : count_(count) {}

  std::optional<Frame> next() override {
    if (given == count_) {
      ended.count_down();
      return std::nullopt;
    }
    const std::int64_t index = given++;
    return Frame{.index = index, .time = static_cast<double>(index) / 10, .load = [](Job& /*job*/) {
                   return std::optional(Array());
                 }};
  }

  std::atomic<std::int64_t> given{0};
  std::latch ended{1};

 private:
  std::int64_t count_;
};

class Frames : public testing::Test {
 protected:
  FrameCounts run(Counter& source, const FrameChoice& choice,
                  const std::function<void(std::int64_t)>& work = {}) {
    Job job;
    const auto start = [&](const Frame& frame, const Array& /*image*/, std::size_t /*turn*/, Job&) {
      if (work) work(frame.index);
      return [&, index = frame.index] {
        max_ahead_ = std::max(max_ahead_, source.given - index);
        finished_.push_back(index);
      };
    };
    return process_frames(source, choice, start, job);
  }

  std::vector<std::int64_t> finished_;
  std::int64_t max_ahead_ = 0;
};

TEST_F(Frames, FinishInOrderWithFewHeldHoweverSlowOneIs) {
  Counter source(500);
  const FrameCounts counts = run(source, {.workers = 3}, [](std::int64_t index) {
    if (index % 100 == 7) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  });
  std::vector<std::int64_t> all(500);
  std::iota(all.begin(), all.end(), 0);
  EXPECT_EQ(finished_, all);
  EXPECT_EQ(counts.dropped, 0);
  EXPECT_LE(max_ahead_, 3 * 3 + 5);
}

TEST_F(Frames, AreChosenByStrideAndTime) {
  Counter source(500);
  run(source, {.workers = 2, .stride = 3, .start = 0.3, .end = 1.2});
  EXPECT_EQ(finished_, (std::vector<std::int64_t>{3, 6, 9}));
  EXPECT_EQ(source.given, 13);
}

TEST_F(Frames, OfALiveSourceAreDroppedOldestFirstAndCounted) {
  Counter source(100);
  source.is_live = true;
  const FrameCounts counts = run(source, {}, [&](std::int64_t /*index*/) { source.ended.wait(); });
  EXPECT_GE(counts.dropped, 90);
  EXPECT_EQ(counts.processed + counts.dropped, 100);
  EXPECT_TRUE(std::ranges::is_sorted(finished_));
  EXPECT_EQ(finished_.back(), 99);
}

TEST_F(Frames, EndWithAWorkersError) {
  Counter source(INT64_MAX);
  EXPECT_TRUE(fails(ErrorCode::bad_input, "the ninth", [&] {
    run(source, {.workers = 4}, [](std::int64_t index) {
      if (index == 9) fail(ErrorCode::bad_input, "the ninth");
    });
  }));
}

}  // namespace
}  // namespace inspan
