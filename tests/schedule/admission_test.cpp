// Tokens, as the executor takes them.

#include <thread>

#include "schedule/simulated_machine.h"
#include "support/comes_true.h"
#include "support/expect_error.h"

namespace inspan {
namespace {

class Admitted : public SimulatedMachine {
 protected:
  Admitted() { run({.devices = "sim:0,sim:1"}); }

  Token hold(const char* id, std::size_t bytes = 0) {
    return engine_->find(id).gate().take(Policy::parse("gpu-always"), {.bytes = bytes});
  }

  /// Where a task that has a turn runs.
  std::string place_of(std::size_t turn, const RunOptions& options,
                       double seconds_per_item = 1e-6) {
    WeighingTask task(8, 10, seconds_per_item, true);
    task.turn = turn;
    Job job(options, {.engine = engine_.get()});
    execute(task, job);
    EXPECT_TRUE(task.is_right());
    EXPECT_EQ(job.result().run.devices.size(), 1);
    return job.result().run.devices.at(0).id;
  }
};

TEST_F(Admitted, WorkWithoutATokenGoesToTheCpuAtOnce) {
  Token other = hold("sim:0");
  const int calls = first_.calls;
  const Result refused = run({.devices = "sim:0", .policy = "single"});
  EXPECT_EQ(share_of(refused, "cpu"), 1);
  EXPECT_TRUE(refused.warnings.empty());
  EXPECT_EQ(share_of(run({.devices = "sim:0,sim:1", .policy = "single"}), "sim:1"), 1);
  const Result split = run({.devices = "sim:0,sim:1", .split = {30, 70}, .policy = "single"});
  EXPECT_DOUBLE_EQ(share_of(split, "cpu"), 0.3);
  EXPECT_EQ(first_.calls, calls);
  EXPECT_EQ(share_of(run({.devices = "sim:0", .policy = "tokens:2"}), "sim:0"), 1);
  other.release();
  EXPECT_EQ(share_of(run({.devices = "sim:0", .policy = "single"}), "sim:0"), 1);
}

TEST_F(Admitted, AdaptiveDecidesOnlyWhatTheJobLeftOpen) {
  const std::array others = {hold("sim:0"), hold("sim:0")};
  EXPECT_EQ(share_of(run({.devices = "cpu,sim:0"}), "sim:0"), 0);
  EXPECT_EQ(share_of(run({.devices = "sim:0"}), "sim:0"), 1);
  EXPECT_DOUBLE_EQ(share_of(run({.devices = "cpu,sim:0", .split = {50, 50}}), "sim:0"), 0.5);
}

TEST_F(Admitted, TheExtremePoliciesOverrideAuto) {
  EXPECT_EQ(share_of(run({.policy = "gpu-always"}), "cpu"), 0);
  restart();
  first_.times_opened = 0;
  EXPECT_EQ(share_of(run({.policy = "cpu-only"}, 100, 10, 1), "cpu"), 1);
  EXPECT_EQ(first_.times_opened, 0);
  EXPECT_EQ(share_of(run({.devices = "sim:0", .policy = "cpu-only"}), "cpu"), 1);
}

TEST_F(Admitted, PriorityAndMemoryReachTheGate) {
  EXPECT_EQ(share_of(run({.devices = "sim:0", .policy = "priority", .priority = 2}), "cpu"), 1);
  EXPECT_EQ(share_of(run({.devices = "sim:0", .policy = "priority", .priority = 1}), "cpu"), 0);
  const Token large = hold("sim:0", first_.stated_memory / 10 * 9 - 2000);
  EXPECT_EQ(share_of(run({.devices = "sim:0", .policy = "tokens:9"}, 100), "cpu"), 0);
  EXPECT_EQ(share_of(run({.devices = "sim:0", .policy = "tokens:9"}, 1000), "cpu"), 1);
}

TEST_F(Admitted, TwoDriversViewsOfACardShareItsTokens) {
  restart();
  first_.pci_address = second_.pci_address = "0000:65:00";
  drivers_ = {simulated_driver({&first_}), simulated_driver({&second_}, "other")};
  run({.devices = "sim:0"});
  const Token held = hold("sim:0");
  EXPECT_EQ(share_of(run({.devices = "other:0", .policy = "single"}), "cpu"), 1);
  EXPECT_EQ(engine_->list().devices.at(2).holders.size(), 1);
}

TEST_F(Admitted, SlicesOfACardHaveTokensOfTheirOwn) {
  restart();
  first_.pci_address = second_.pci_address = "0000:65:00";
  first_.uuid = "1";
  second_.uuid = "2";
  drivers_ = {simulated_driver({&first_}), simulated_driver({&second_}, "other")};
  run({.devices = "sim:0"});
  const Token held = hold("sim:0");
  EXPECT_EQ(share_of(run({.devices = "other:0", .policy = "single"}), "other:0"), 1);
  EXPECT_EQ(engine_->automatic_devices().size(), 2);
}

TEST_F(Admitted, GpuAlwaysSaysWhenThereIsNoDevice) {
  restart();
  drivers_ = {{"sim", [] { return DriverDevices{{}, "it is unplugged"}; }}};
  EXPECT_TRUE(contains(run({.policy = "gpu-always"}).warnings.at(0),
                       "done on the CPU: sim: it is unplugged"));
}

TEST_F(Admitted, ALongTaskJoinsTheDeviceWhenATokenComesFree) {
  Token other = hold("sim:0");
  WeighingTask task(4000, 10, 5e-3, true);
  const auto free_it = [&](const Progress& /*progress*/) { other.release(); };
  Job job({.devices = "sim:0", .policy = "single", .threads = 1, .on_progress = free_it},
          {.engine = engine_.get()});
  execute(task, job);
  EXPECT_TRUE(task.is_right());
  EXPECT_GT(share_of(job.result(), "cpu"), 0);
  EXPECT_GT(share_of(job.result(), "sim:0"), 0.5);
}

TEST_F(Admitted, TheTokenComesBackAfterAFailureOrACancellation) {
  std::stop_source stop;
  first_.on_launch = [&] { stop.request_stop(); };
  EXPECT_TRUE(fails(ErrorCode::cancelled, "",
                    [&] { run({.devices = "sim:0", .stop = stop.get_token()}); }));
  second_.failing_call = second_.calls + 1;
  EXPECT_EQ(run({.devices = "sim:1"}).warnings.size(), 1);
  for (const char* id : {"sim:0", "sim:1"})
    EXPECT_TRUE(comes_true([&] { return engine_->find(id).gate().holder_count() == 0; }));
}

TEST_F(Admitted, ManyCallersKeepToTheCount) {
  first_.launch_seconds = 300e-6;
  Gate& gate = engine_->find("sim:0").gate();
  first_.on_launch = [&] { EXPECT_LE(gate.holder_count(), 2); };
  first_.launches = 0;
  std::vector<std::jthread> callers(8);
  for (std::jthread& caller : callers) {
    caller = std::jthread([&] {
      for (int round = 0; round < 50; ++round) run({.devices = "sim:0", .policy = "tokens:2"});
    });
  }
  callers.clear();
  EXPECT_GT(first_.launches, 0);
}

TEST_F(Admitted, FramesGoWholeToTheEmptiestDeviceOrByShares) {
  const Token held = hold("sim:0");
  EXPECT_EQ(place_of(1, {.devices = "sim:0,sim:1"}), "sim:1");
  EXPECT_EQ(place_of(1, {.devices = "cpu,sim:0", .policy = "single"}), "cpu");
  int on_device = 0;
  for (std::size_t turn = 0; turn < 100; ++turn) {
    on_device += place_of(turn, {.devices = "cpu,sim:0", .split = {70, 30}}) == "sim:0" ? 1 : 0;
  }
  EXPECT_NEAR(on_device, 30, 2);
}

TEST_F(Admitted, AdaptiveLeavesADeviceThatDoesNotPayAndKeepsOneThatDoes) {
  first_.launch_seconds = 0.05;
  std::map<std::string, int> frames;
  for (std::size_t turn = 0; turn < 40; ++turn) {
    ++frames[place_of(turn, {.devices = "cpu,sim:0", .threads = 1}, 2e-4)];
    ++frames[place_of(turn, {.devices = "cpu,sim:1", .threads = 1}, 2e-3)];
  }
  EXPECT_LT(frames["sim:0"], 10);
  EXPECT_GT(frames["sim:1"], 35);
  EXPECT_EQ(engine_->list().devices.at(1).tokens, 0);
}

}  // namespace
}  // namespace inspan
