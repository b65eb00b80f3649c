#include "service/memory_budget.h"

#include <gtest/gtest.h>

#include <list>
#include <random>

#include "inspan/error.h"

namespace inspan {
namespace {

using Hold = MemoryBudget::Hold;
using Use = MemoryBudget::Use;

TEST(MemoryBudget, LendsWhatIsFreeAndTakesItBackFromTheLargest) {
  MemoryBudget budget(800);
  Hold worker(budget, "greedy", Use::worker);
  Hold early(budget, "greedy", Use::transfer);
  Hold late(budget, "greedy", Use::transfer);
  for (Hold* hold : {&worker, &early, &late}) hold->ask_for(200);
  EXPECT_FALSE(budget.would_grant("greedy", 1));
  EXPECT_TRUE(budget.would_grant("quiet", 360));

  Hold quiet(budget, "quiet", Use::transfer);
  EXPECT_THROW(quiet.ask_for(300), Error);
  quiet.ask_for(200);
  budget.reclaim();
  EXPECT_TRUE(late.is_revoked());
  EXPECT_FALSE(early.is_revoked() || worker.is_revoked() || quiet.is_revoked());
}

TEST(MemoryBudget, LeavesRoomToKeepForEachNewcomer) {
  MemoryBudget budget(3200);
  std::list<Hold> holds;
  for (const std::size_t share : {1200U, 300U, 75U}) {
    Hold& hold = holds.emplace_back(budget, std::to_string(share), Use::kept);
    EXPECT_THROW(hold.ask_for(share + 1), Error);
    hold.ask_for(share);
  }
  budget.set_overhead(3000, 0);
  budget.reclaim();
  EXPECT_FALSE(budget.has_revoked());
}

TEST(MemoryBudget, StaysWithinItsBoundAndSparesTheQuietWhateverOthersDo) {
  constexpr std::size_t kBudget = 1'000'000;
  MemoryBudget budget(kBudget);
  std::list<Hold> holds;
  std::mt19937 random(1);
  for (int step = 0; step < 3000; ++step) {
    const std::string client = std::to_string(random() % 40);
    const auto use = static_cast<Use>(random() % 3);
    const std::size_t bytes = random() % (kBudget >> random() % 12);
    Hold& hold = holds.emplace_back(budget, client, use);
    try {
      use == Use::worker ? hold.resize(bytes) : hold.ask_for(bytes);
    } catch (const Error&) {
      holds.pop_back();
    }
    Hold quiet(budget, "quiet", Use::transfer);
    quiet.ask_for(kBudget / 16 / 41);
    budget.reclaim();
    ASSERT_FALSE(quiet.is_revoked());
    holds.remove_if([&](const Hold& one) { return one.is_revoked() || random() % 200 == 0; });
    std::size_t sum = quiet.bytes();
    for (const Hold& one : holds) sum += one.bytes();
    ASSERT_EQ(sum, budget.used());
    ASSERT_LE(sum, kBudget / 8 * 7);
  }
}

}  // namespace
}  // namespace inspan
