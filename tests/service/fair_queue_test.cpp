#include "service/fair_queue.h"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include "service/supervisor.h"

namespace inspan {
namespace {

struct Queueing : testing::Test {
  std::shared_ptr<Ticket> push(const std::string& client, const std::string& id = "",
                               bool is_job = true, int priority = Ticket::kUsualPriority) {
    auto ticket = std::make_shared<Ticket>(
        Ticket{.client = client, .id = id, .is_job = is_job, .priority = priority});
    queue.push(ticket);
    return ticket;
  }

  std::string start_all(double now) {
    std::string ids;
    while (const auto ticket = queue.pop(now)) ids += ticket->id;
    return ids;
  }

  TimeUsed time;
  MemoryBudget memory{1024 * kMebibyte};
  FairQueue queue{4, time, memory};
};

TEST_F(Queueing, SharesTimeNotTurns) {
  const std::map<std::string, double> costs = {{"long", 1.0}, {"short", 0.05}, {"medium", 0.3}};
  std::map<std::string, double> used;
  for (const auto& [client, cost] : costs) push(client);
  for (double now = 0; now < 600;) {
    const auto ticket = queue.pop(now);
    const std::string& client = ticket->client;
    now += costs.at(client);
    used[client] += costs.at(client);
    time.charge(client, costs.at(client), now);
    queue.finish(*ticket);
    push(client, "", true, client == "long" ? 1 : 9);  // A priority gains nothing over others.
  }
  for (const auto& [client, seconds] : used) EXPECT_NEAR(seconds, 200, 20) << client;
}

TEST_F(Queueing, ForgetsWhatWasUsedLongAgo) {
  time.charge("early", 1000, 0);
  time.charge("recent", 1, 3600);
  push("recent", "r");
  push("early", "e");
  EXPECT_EQ(start_all(3600), "er");
}

TEST_F(Queueing, OrdersAClientsOwnByPriorityKindAndAge) {
  push("one", "d");
  push("one", "e");
  push("one", "gone");
  push("one", "c", false);
  push("one", "a", false, 9);
  push("one", "b", true, 1);
  EXPECT_EQ(queue.remove_if([](const Ticket& ticket) { return ticket.id == "gone"; }).size(), 1);
  std::string work;
  while (const auto ticket = queue.pop(0)) {
    work += ticket->id;
    queue.finish(*ticket);
  }
  EXPECT_EQ(work, "bcdea");
  EXPECT_EQ(queue.size(), 0);
}

TEST_F(Queueing, EveryNewcomerStartsBesideLongWork) {
  for (int count = 0; count < 9; ++count) push("greedy", "g", false);
  EXPECT_EQ(start_all(0), "gggg");
  for (int client = 1; client < 100; ++client) {
    for (const bool is_job : {false, true})
      push(std::to_string(client), is_job ? "j" : "c", is_job);
    EXPECT_EQ(start_all(client), "cj");
  }
}

TEST_F(Queueing, BriefWorkIsWaitedFor) {
  for (int client = 0; client < 100; ++client) push(std::to_string(client), "c", false);
  EXPECT_EQ(start_all(0), "cccc");
  EXPECT_EQ(start_all(FairQueue::kBriefSeconds / 2), "");
  EXPECT_EQ(start_all(FairQueue::kBriefSeconds * 2), "cccc");
}

TEST_F(Queueing, WhatWaitsForMemorySaysSoAndHoldsUpNothing) {
  MemoryBudget::Hold other(memory, "other", MemoryBudget::Use::worker);
  other.resize(500 * kMebibyte);
  const auto large = push("one", "large");
  large->needed_bytes = 600 * kMebibyte;
  std::string told;
  large->on_waiting = [&](std::size_t place, std::string_view cause) {
    told = fmt::format("{} {}", place, cause);
  };
  push("one", "small");
  EXPECT_EQ(start_all(0), "small");
  queue.tell_places(0);
  EXPECT_EQ(told, "1 memory");
  other.resize(0);
  EXPECT_EQ(start_all(0), "large");
}

TEST(Turns, GoToTheLeastUsedUntilTheCoresAreTaken) {
  using Clients = std::set<std::string>;
  EXPECT_EQ(clients_to_run({{"ahead", 9, 16}, {"behind", 1, 16}}, 16), Clients{"behind"});
  EXPECT_EQ(clients_to_run({{"wide", 9, 16}, {"narrow", 1, 1}, {"last", 10, 1}}, 16),
            (Clients{"narrow", "wide"}));
  EXPECT_EQ(clients_to_run({{"alone", 9, 64}}, -1), Clients{"alone"});
}

}  // namespace
}  // namespace inspan
