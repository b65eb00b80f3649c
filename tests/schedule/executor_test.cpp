#include <latch>

#include "schedule/simulated_machine.h"
#include "support/expect_error.h"

namespace inspan {
namespace {

using Executor = SimulatedMachine;

TEST_F(Executor, KeepsAFixedSplit) {
  const Result result = run({.devices = "cpu, sim:0,SIM:1", .split = {20, 30, 50}});
  EXPECT_DOUBLE_EQ(share_of(result, "cpu"), 0.2);
  EXPECT_DOUBLE_EQ(share_of(result, "sim:0"), 0.3);
  EXPECT_DOUBLE_EQ(share_of(result, "sim:1"), 0.5);
  EXPECT_TRUE(result.warnings.empty());
}

TEST_F(Executor, LeavesADeviceWithNoShareUntouched) {
  EXPECT_EQ(share_of(run({.devices = "sim:0,sim:1", .split = {100, 0}}), "sim:0"), 1);
  EXPECT_EQ(second_.calls, 0);
}

TEST_F(Executor, RunsDevicesAtTheSameTime) {
  run({.devices = "sim:0,sim:1"});
  std::latch both_running(2);
  first_.on_launch = second_.on_launch = [&] { both_running.arrive_and_wait(); };
  run({.devices = "sim:0,sim:1", .split = {50, 50}}, 2);
  EXPECT_TRUE(both_running.try_wait());
}

TEST_F(Executor, StealsFromASlowDevice) {
  run({.devices = "sim:0,sim:1"});
  first_.seconds_per_item = 0.02;
  const Result result = run({.devices = "sim:0,sim:1"}, 1000, 10, 0.1);
  EXPECT_GT(share_of(result, "sim:0"), 0);
  EXPECT_GT(share_of(result, "sim:1"), 0.9);
}

TEST_F(Executor, StreamsWorkThatExceedsTheDevicesMemory) {
  first_.stated_memory = 2000;
  for (const auto& [items, terms] : {std::pair{5000UL, 10UL}, {10, 5000}, {700, 701}, {3, 3}}) {
    EXPECT_EQ(share_of(run({.devices = "sim:0"}, items, terms), "sim:0"), 1);
  }
  EXPECT_LE(first_.max_bytes_held, 1000);
}

TEST_F(Executor, MakesDoWithTheMemoryThatOthersLeave) {
  first_.free_memory = 300;
  const Result result = run({.devices = "sim:0"}, 500, 500);
  EXPECT_EQ(share_of(result, "sim:0"), 1);
  EXPECT_TRUE(result.warnings.empty());
}

TEST_F(Executor, FreesItsPoolForADriverThatRefusesMemoryOnlyWhenItIsUsed) {
  run({.devices = "sim:0"}, 100000);
  first_.on_launch = [&] {
    if (first_.bytes_held > 100000) throw_planted(Fault::out_of_memory);
  };
  EXPECT_EQ(share_of(run({.devices = "sim:0"}), "sim:0"), 1);
}

TEST_F(Executor, ComesBackToADeviceThatWasFull) {
  first_.free_memory = 0;
  EXPECT_TRUE(contains(run({.devices = "sim:0"}).warnings.at(0), "too little free memory"));
  first_.free_memory = kMebibyte;
  EXPECT_EQ(share_of(run({.devices = "sim:0"}), "sim:0"), 1);
}

TEST_F(Executor, SurvivesAFaultAtEachCallInTurn) {
  first_.stated_memory = 400;
  for (const Fault fault : {Fault::loss, Fault::refusal, Fault::busy, Fault::out_of_memory}) {
    for (int call = 0;; ++call) {
      SCOPED_TRACE(call);
      restart();
      std::filesystem::remove_all(cache_.path());
      first_.calls = 0;
      first_.failing_call = call;
      first_.fault = fault;
      const Result result = run({.devices = "sim:0,sim:1", .split = {60, 40}}, 50, 60);
      if (first_.calls <= call) {
        EXPECT_GT(call, 20);
        break;
      }
      EXPECT_DOUBLE_EQ(share_of(result, "sim:0") + share_of(result, "cpu"), 0.6);
      DeviceSlot& slot = engine_->find("sim:0");
      EXPECT_EQ(slot.failure().has_value(), fault == Fault::loss);
      const bool has_passed_check = slot.trusted_program(WeighingTask(1, 1).kernel()) != nullptr;
      EXPECT_EQ(engine_->has_failed_device(),
                fault == Fault::loss || (fault == Fault::refusal && has_passed_check));
      if (fault == Fault::loss) {
        EXPECT_TRUE(
            contains(result.warnings.at(0), "sim:0 failed and is set aside: a planted fault"));
      }
    }
  }
}

TEST_F(Executor, NeverTrustsADeviceThatMiscounts) {
  first_.miscounts = true;
  const Result result = run({.devices = "sim:0"});
  EXPECT_TRUE(contains(result.warnings.at(0), "wrong answer to a known problem"));
  EXPECT_EQ(share_of(result, "cpu"), 1);
  EXPECT_FALSE(engine_->has_failed_device());

  const int calls = first_.calls;
  EXPECT_EQ(run({.devices = "sim:0"}).warnings, result.warnings);
  EXPECT_EQ(first_.calls, calls);
  restart();
  EXPECT_EQ(run({.devices = "sim:0"}).warnings, result.warnings);
}

TEST_F(Executor, SetsAsideOnlyTheKernelThatIsAtFault) {
  first_.miscounts = true;
  EXPECT_TRUE(contains(run({.devices = "sim:0"}).warnings.at(0), "will not run the kernel weigh"));
  first_.miscounts = false;
  WeighingTask other(100, 10);
  other.source = "Another kernel.";
  Job job({.devices = "sim:0"}, {.engine = engine_.get()});
  execute(other, job);
  EXPECT_EQ(share_of(job.result(), "sim:0"), 1);
  EXPECT_EQ(share_of(run({.devices = "sim:0"}), "cpu"), 1);
}

TEST_F(Executor, NeverCutsWorkTooSmallToFillTheDevice) {
  first_.resident_threads = 4096;
  first_.seconds_per_item = 0.08 / 4096;
  run({.devices = "sim:0"}, 64, 10, 1e-3);
  for (int process = 0; process < 2; ++process, restart()) {
    for (int repeat = 0; repeat < 3; ++repeat) {
      first_.launches = 0;
      run({.devices = "cpu,sim:0", .split = {1, 99}}, 64, 10, 1e-3);
      EXPECT_EQ(first_.launches, 1);
    }
  }
}

TEST_F(Executor, CutsLongWorkIntoShortLaunches) {
  first_.seconds_per_item = 1e-4;
  run({.devices = "sim:0"}, 2000);
  first_.launches = 0;
  run({.devices = "sim:0"}, 2000);
  EXPECT_EQ(first_.launches, 4);
}

TEST_F(Executor, RemembersTrustForEachDeviceAndDriver) {
  run({.devices = "sim:0"});
  restart();
  first_.launches = 0;
  run({.devices = "sim:0"}, 1);
  EXPECT_EQ(first_.compiles, 1);
  EXPECT_EQ(first_.launches, 1);

  run({.devices = "sim:1"});
  EXPECT_EQ(second_.compiles, 1);
  restart();
  first_.model = "the same card with a new driver";
  run({.devices = "sim:0"});
  EXPECT_EQ(first_.compiles, 2);
}

TEST_F(Executor, CompilesAgainWhenTheCacheIsDamagedOrRefused) {
  run({.devices = "sim:0"});
  restart();
  for (const auto& entry : std::filesystem::directory_iterator(cache_.path())) {
    std::filesystem::resize_file(entry, entry.file_size() - 3);
  }
  EXPECT_TRUE(run({.devices = "sim:0"}).warnings.empty());
  restart();
  first_.refuses_binaries = true;
  EXPECT_TRUE(run({.devices = "sim:0"}).warnings.empty());
  EXPECT_EQ(first_.compiles, 3);
}

TEST_F(Executor, CancelsWithoutBlamingTheDevice) {
  run({.devices = "sim:0"});
  std::stop_source stop;
  first_.on_launch = [&] { stop.request_stop(); };
  EXPECT_TRUE(fails(ErrorCode::cancelled, "cancelled", [&] {
    run({.devices = "cpu,sim:0", .split = {50, 50}, .stop = stop.get_token()}, 1000, 10, 1);
  }));
  EXPECT_EQ(share_of(run({.devices = "sim:0"}), "sim:0"), 1);
}

TEST_F(Executor, ReportsRisingProgressOnTheCallingThread) {
  first_.seconds_per_item = 0.002;
  std::vector<double> fractions;
  run({.devices = "cpu,sim:0",
       .split = {10, 90},
       .on_progress = [&, caller = std::this_thread::get_id()](const Progress& progress) {
         EXPECT_EQ(std::this_thread::get_id(), caller);
         EXPECT_EQ(progress.stage, "weigh");
         fractions.push_back(progress.fraction);
       }});
  ASSERT_GE(fractions.size(), 2);
  EXPECT_TRUE(std::ranges::is_sorted(fractions));
  EXPECT_EQ(fractions.back(), 1);
}

TEST_F(Executor, ServesManyCallersAtOnce) {
  run({.devices = "cpu"});
  std::vector<std::jthread> callers(6);
  for (std::jthread& caller : callers) {
    caller = std::jthread([&] {
      for (std::size_t items = 1; items < 40; ++items) {
        run({.devices = "cpu,sim:0,sim:1", .threads = 2}, items);
      }
    });
  }
  callers.clear();
  EXPECT_EQ(first_.compiles, 1);
}

TEST_F(Executor, NamesWhatIsWrongWithTheChoiceOfDevices) {
  const auto refused = [&](ErrorCode code, const char* cause, const char* devices,
                           std::vector<double> split = {}) {
    return fails(code, cause, [&] { run({.devices = devices, .split = split}); });
  };
  EXPECT_TRUE(
      refused(ErrorCode::unknown_device, "'sim:2': this machine has sim:0, sim:1", "cpu,sim:2"));
  EXPECT_TRUE(refused(ErrorCode::unknown_device, "'gpu': ids have the forms", "gpu"));
  EXPECT_TRUE(refused(ErrorCode::unknown_device, "''", "cpu,"));
  EXPECT_TRUE(refused(ErrorCode::invalid_argument, "twice", "cpu,cpu"));
  EXPECT_TRUE(refused(ErrorCode::invalid_argument, "needs named devices", "auto", {100}));
  EXPECT_TRUE(refused(ErrorCode::invalid_argument, "2 named, 1 given", "cpu,sim:0", {100}));
  EXPECT_TRUE(refused(ErrorCode::invalid_argument, "sum to 100, not 1", "cpu,sim:0", {0.5, 0.5}));
  EXPECT_TRUE(refused(ErrorCode::invalid_argument, "not -10", "cpu,sim:0", {-10, 110}));
  EXPECT_TRUE(refused(ErrorCode::invalid_argument, "not nan", "cpu,sim:0", {std::nan(""), 100}));
}

}  // namespace
}  // namespace inspan
