#include "schedule/tokens/gate.h"

#include <gtest/gtest.h>

#include <cstring>
#include <random>
#include <thread>

#include "schedule/tokens/file_ledger.h"
#include "support/expect_error.h"
#include "support/scoped.h"

namespace inspan {
namespace {

class Policies : public testing::Test {
 protected:
  /// Asks six times, keeps the tokens, and gives how many there were.
  std::size_t granted(const char* policy, const TokenRequest& request = {}) {
    const std::size_t before = held_.size();
    for (int asked = 0; asked < 6; ++asked) {
      if (Token token = gate_.take(Policy::parse(policy), request))
        held_.push_back(std::move(token));
    }
    return held_.size() - before;
  }

  double now_ = 0;
  std::optional<DeviceLoad> metered_;
  Gate gate_{{.memory_bytes = 1000,
              .meter = [this] { return metered_; },
              .clock = [this] { return now_; }}};
  std::vector<Token> held_;
};

TEST_F(Policies, CountEveryHolderWhateverItsPolicy) {
  EXPECT_EQ(granted("cpu-only"), 0);
  EXPECT_EQ(granted("tokens:0"), 0);
  EXPECT_EQ(granted("single"), 1);
  EXPECT_EQ(granted("tokens:3"), 2);
  EXPECT_EQ(granted("gpu-always"), 6);
  EXPECT_EQ(granted("tokens:9"), 0);
  held_.resize(7);
  EXPECT_EQ(granted("tokens:9"), 2);
}

TEST_F(Policies, PriorityAdmitsTheTopRanks) {
  EXPECT_EQ(granted("priority", {.rank = 2}), 0);
  EXPECT_EQ(granted("priority", {.rank = 1}), 6);
  EXPECT_EQ(granted("priority:2", {.rank = 2}), 6);
}

TEST_F(Policies, CountMemory) {
  EXPECT_EQ(granted("tokens:9", {.bytes = 400}), 2);
  EXPECT_EQ(granted("tokens:9", {.bytes = 50}), 2);
  held_.clear();
  EXPECT_EQ(granted("tokens:9", {.bytes = 5000}), 1);
}

TEST_F(Policies, UtilizationKeepsItsOwnAccountWithoutAMeter) {
  EXPECT_EQ(granted("single"), 1);
  now_ += 2;
  EXPECT_EQ(granted("utilization"), 0);
  held_.clear();
  EXPECT_EQ(granted("utilization"), 0);
  now_ += 0.3;
  EXPECT_EQ(granted("utilization"), 6);
}

TEST_F(Policies, UtilizationBelievesTheMeter) {
  for (const auto& [reading, expected] :
       {std::pair{DeviceLoad{0.85, 0}, 0U}, {{0.1, 950}, 0U}, {{0.75, 100}, 6U}}) {
    metered_ = reading;
    ++now_;
    EXPECT_EQ(granted("utilization", {.bytes = 10}), expected);
  }
}

TEST_F(Policies, AdaptiveStartsFromTheEstimateAndYieldsToADemand) {
  EXPECT_EQ(granted("adaptive", {.estimated_count = 2}), 2);
  EXPECT_EQ(granted("adaptive", {.is_promising = true, .estimated_count = 5}), 0);
  EXPECT_EQ(granted("adaptive", {.is_demanded = true}), 6);
}

TEST_F(Policies, AdaptiveAtZeroGivesOtherWorkItsChance) {
  const auto run = [&](double seconds, bool is_promising) {
    Token token = gate_.take(Policy(), {.is_promising = is_promising});
    const bool was_admitted = static_cast<bool>(token);
    now_ += seconds;
    token.release(1, 1);
    return was_admitted;
  };
  for (int task = 0; task < 20; ++task) run(50, false);
  EXPECT_EQ(gate_.view().adaptive_count, 0);
  EXPECT_FALSE(run(0.1, false));
  for (int task = 0; task < 4; ++task) EXPECT_TRUE(run(0.1, true));
  EXPECT_EQ(gate_.view().adaptive_count, 1);
}

TEST(PolicyNames, AreReadAndWrittenAlike) {
  for (const char* name : {"cpu-only", "gpu-always", "priority", "priority:3", "utilization",
                           "single", "tokens:0", "tokens:1024", "adaptive"}) {
    EXPECT_EQ(Policy::parse(name).name(), name);
  }
  EXPECT_EQ(Policy::parse(" GPU_always ").name(), "gpu-always");
  for (const char* name : {"", "tokens", "tokens:", "tokens:-1", "tokens:1.5", "tokens:1025",
                           "tokens:1:2", "priority:0", "adaptive:2", "fast"}) {
    EXPECT_TRUE(fails(ErrorCode::invalid_argument, "policy", [&] { Policy::parse(name); })) << name;
  }
}

TEST(Gates, KeepEachLimitAmongThreads) {
  const TemporaryFolder folder;
  Gate gate({.open_ledger = [&] { return open_file_ledger(folder.path() / "card", 0.005); }});
  for (const auto& [policy, limit] : {std::pair{"single", 1}, {"tokens:3", 3}, {"adaptive", 8}}) {
    std::atomic<int> inside{0};
    std::atomic<int> admitted{0};
    std::vector<std::jthread> threads(8);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&, policy = Policy::parse(policy), limit = limit] {
        for (int round = 0; round < 300 || (admitted <= 10 && round < 100000); ++round) {
          Token token = gate.take(policy, {});
          if (!token) {
            // Without a pause, the others may spend all their rounds while one holder sleeps.
            std::this_thread::sleep_for(std::chrono::microseconds(50));
            gate.note_refused_task(1e-4);
            continue;
          }
          ++admitted;
          EXPECT_LE(++inside, limit);
          std::this_thread::sleep_for(std::chrono::microseconds(50));
          --inside;
          token.release(1e-3, 1);
        }
      });
    }
    threads.clear();
    EXPECT_GT(admitted, 10);
    EXPECT_EQ(gate.holder_count(), 0);
  }
}

TEST(AdaptiveCount, StaysInRangeWhateverAnotherProcessWrote) {
  std::mt19937 random(1);
  AdaptiveCount state{};
  for (int round = 0; round < 20000; ++round) {
    const double now = round;
    if (round % 10 == 0) {
      const std::size_t at = random() % (round % 20 == 0 ? 128 : sizeof state);
      std::memset(reinterpret_cast<char*>(&state) + at, static_cast<int>(random()), 1);
    }
    state.begin(1, now);
    state.note_refused_task(1, now);
    state.note_device_task({now, now + 0.5, 3, 1, static_cast<double>(state.count())});
    ASSERT_LE(state.count(), AdaptiveCount::kMost);
  }
}

}  // namespace
}  // namespace inspan
