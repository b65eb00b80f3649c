#include "service/fair_queue.h"

#include <gtest/gtest.h>

namespace inspan {
namespace {

void push(FairQueue& queue, const std::string& client, const std::string& id, bool is_job = true,
          int priority = Ticket::kUsualPriority) {
  queue.push(std::make_shared<Ticket>(
      Ticket{.client = client, .id = id, .is_job = is_job, .priority = priority}));
}

TEST(FairQueue, SharesTimeNotTurns) {
  const std::map<std::string, double> costs = {{"long", 1.0}, {"short", 0.05}, {"medium", 0.3}};
  FairQueue queue;
  std::map<std::string, double> used;
  for (const auto& [client, cost] : costs) push(queue, client, "");
  for (double now = 0; now < 600;) {
    const std::string client = queue.pop(true, now)->client;
    now += costs.at(client);
    used[client] += costs.at(client);
    queue.charge(client, costs.at(client), now);
    queue.finish(client);
    push(queue, client, "", true,
         client == "long" ? 1 : 9);  // A priority gains nothing over others.
  }
  for (const auto& [client, seconds] : used) EXPECT_NEAR(seconds, 200, 10) << client;
}

TEST(FairQueue, ForgetsWhatWasUsedLongAgo) {
  for (const auto& [now, first] : {std::pair{1.0, "recent"}, {3600.0, "early"}}) {
    FairQueue queue;
    queue.charge("early", 1000, 0);
    queue.charge("recent", 1, now);
    push(queue, "early", "");
    push(queue, "recent", "");
    EXPECT_EQ(queue.pop(true, now)->client, first);
  }
}

TEST(FairQueue, OrdersAClientsOwnByPriorityKindAndAge) {
  FairQueue queue;
  push(queue, "one", "d");
  push(queue, "one", "e");
  push(queue, "one", "gone");
  push(queue, "one", "c", false);
  push(queue, "one", "a", false, 9);
  push(queue, "one", "b", true, 1);
  EXPECT_EQ(queue.remove_if([](const Ticket& ticket) { return ticket.id == "gone"; }).size(), 1);
  std::string work = queue.pop(false, 0)->id;
  EXPECT_EQ(queue.size_of("one"), 4);
  while (const auto ticket = queue.pop(true, 0)) work += ticket->id;
  EXPECT_EQ(work, "cbdea");
  EXPECT_EQ(queue.size(), 0);
}

}  // namespace
}  // namespace inspan
