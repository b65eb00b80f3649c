#include "schedule/chunk_queue.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>

#include "schedule/placement/balance.h"

namespace inspan {
namespace {

using Workers = std::vector<ChunkQueue::Worker>;

struct WorkerResponse {
  std::vector<std::size_t> items;
  double seconds = 0;
};

/// Plays the queue on a virtual clock, and checks that each item is handed out once.
WorkerResponse play(std::size_t items, const Workers& workers,
                    const std::vector<double>& true_seconds_per_item, bool stealing) {
  ChunkQueue queue(items, workers, stealing);
  WorkerResponse outcome{std::vector<std::size_t>(workers.size())};
  std::vector<int> visits(items);
  std::multimap<double, std::pair<std::size_t, Range>> events;
  for (std::size_t worker = 0; worker < workers.size(); ++worker) {
    for (std::size_t thread = 0; thread < workers[worker].threads; ++thread) {
      events.insert({0, {worker, {}}});
    }
  }
  const auto seconds_for = [&](std::size_t worker, Range chunk) {
    return true_seconds_per_item[worker] * static_cast<double>(chunk.size());
  };
  while (!events.empty()) {
    const auto event = events.extract(events.begin());
    const auto [worker, done] = event.mapped();
    outcome.seconds = event.key();
    if (!done.empty()) queue.finish(worker, done, seconds_for(worker, done));
    if (const auto chunk = queue.take(worker, outcome.seconds)) {
      for (std::size_t item = chunk->begin; item < chunk->end; ++item) ++visits.at(item);
      outcome.items[worker] += chunk->size();
      events.insert({outcome.seconds + seconds_for(worker, *chunk), {worker, *chunk}});
    }
  }
  EXPECT_EQ(std::ranges::count(visits, 1), items);
  return outcome;
}

TEST(ChunkQueue, KeepsFixedSharesWhateverTheSpeeds) {
  const Workers workers = {{.share = 30, .grain = 16, .threads = 2}, {.share = 0}, {.share = 70}};
  EXPECT_EQ(play(180, workers, {1, 1, 1000}, false).items, (std::vector<std::size_t>{54, 0, 126}));
}

TEST(ChunkQueue, GivesATinyShareOneItem) {
  const Workers workers = {{.share = 0.01}, {.share = 99.98}, {.share = 0.01}};
  EXPECT_EQ(play(10, workers, {1, 1, 1}, false).items, (std::vector<std::size_t>{1, 8, 1}));
}

TEST(ChunkQueue, HandsOutEachItemOnceInAnySetting) {
  std::mt19937 random(1);
  for (int round = 0; round < 2000; ++round) {
    SCOPED_TRACE(round);
    Workers workers(1 + random() % 5);
    std::vector<double> speeds;
    for (ChunkQueue::Worker& worker : workers) {
      worker = {static_cast<double>(random() % 4),
                1e-4,
                1 + random() % 16,
                1 + random() % 3,
                1e-3,
                random() % 2 == 0};
      speeds.push_back(1e-6 * static_cast<double>(1 + random() % 1000));
    }
    workers[random() % workers.size()].share += 1;
    play(1 + random() % (round % 2 == 0 ? 8 : 500), workers, speeds, random() % 2 == 0);
  }
}

TEST(ChunkQueue, StealingMakesUpForWrongGuesses) {
  constexpr std::size_t kItems = 20000;
  std::mt19937 random(2);
  for (int round = 0; round < 200; ++round) {
    Workers workers(2 + random() % 3,
                    {.share = 1, .seconds_per_item = 1e-4, .shortest_chunk_seconds = 1e-3});
    workers[0].threads = 4;
    workers[0].grain = 8;
    std::vector<double> speeds;
    double items_a_second = 0;
    for (const ChunkQueue::Worker& worker : workers) {
      speeds.push_back(1e-4 * std::pow(10, std::uniform_real_distribution(-1.0, 1.0)(random)));
      items_a_second += static_cast<double>(worker.threads) / speeds.back();
    }
    EXPECT_LT(play(kItems, workers, speeds, true).seconds, 1.1 * kItems / items_a_second)
        << "round " << round;
  }
}

TEST(Balance, SharesInProportionToSpeed) {
  const Balance even = balance(300, {{0, 1, 0}, {0, 0.5, 0}});
  EXPECT_NEAR(even.shares[0], 1.0 / 3, 1e-12);
  EXPECT_NEAR(even.seconds, 100, 1e-3);
}

TEST(Balance, CountsTheTimeBeforeTheFirstItem) {
  const Balance late = balance(100, {{0, 1, 0}, {50, 1, 0}});
  EXPECT_NEAR(late.seconds, 75, 1e-3);
  EXPECT_NEAR(late.shares[1], 0.25, 1e-12);
  EXPECT_EQ(balance(100, {{0, 1, 0}, {120, 0.001, 0}}).shares, (std::vector<double>{1, 0}));
}

TEST(Balance, LeavesOutWhoWouldHardlyHelpOrFinishLate) {
  EXPECT_EQ(balance(100, {{0, 1, 0}, {0, 100, 0}}).shares, (std::vector<double>{1, 0}));
  EXPECT_EQ(balance(100, {{0, 2e-4, 0}, {0, 2e-5, 0}}).shares[0], 0);
  EXPECT_EQ(balance(100, {{0, 1, 32}, {0, 0.2, 0}}).shares[0], 0);
}

}  // namespace
}  // namespace inspan
