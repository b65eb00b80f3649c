// Plans whose work outlives their call: their tokens, their place, and their fate when a device
// fails.

#include <sys/wait.h>
#include <unistd.h>
#include <thread>

#include "schedule/simulated_machine.h"
#include "support/comes_true.h"
#include "support/expect_error.h"

namespace inspan {
namespace {

class Plans : public SimulatedMachine {
 protected:
  Plans() {
    drivers_ = {simulated_driver({&first_})};
    run({.devices = "sim:0"});
  }
  void TearDown() override {
    first_.is_stalled = false;
    SimulatedMachine::TearDown();
  }

  /// A plan of so many steps, each of which triples the array.
  StoragePtr tripled(StoragePtr array, const RunOptions& options, int steps = 1,
                     double seconds_per_item = 1e-9) {
    Plan plan;
    for (int step = 0; step < steps; ++step) {
      const auto next = std::make_shared<Storage>(array->bytes());
      plan.add(std::make_shared<WeighingTask>(std::vector{array, terms_}, OutputStorages{next},
                                              seconds_per_item));
      array = next;
    }
    Job job(options, {.engine = engine_.get()});
    execute(plan, job);
    last_ = job.result();
    return array;
  }

  std::uint32_t first_of(const StoragePtr& array) {
    Job job({}, {.engine = engine_.get()});
    const std::uint32_t first = *static_cast<const std::uint32_t*>(array->share(job).get());
    last_ = job.result();
    return first;
  }

  /// Whether a loop of steps that take the CPU 1 ms, on data that takes 4 ms to move, is on the
  /// device at each.
  std::vector<bool> places_in_loop(int steps, bool reads_each) {
    first_.seconds_per_byte = 4e-3 / kLoopBytes;
    engine_->automatic_devices();
    for (const Lane lane : {Lane::upload, Lane::download})
      engine_->costs().note_link(lane, first_.model, first_.seconds_per_byte);
    std::vector<bool> places;
    StoragePtr array = WeighingTask::counting(kLoopBytes / 4, 1);
    for (int step = 0; step < steps; ++step) {
      // The CPU's time is stated, not measured, so that a busy machine changes nothing.
      const TaskLayout layout{
          .name = "weigh", .items = kLoopBytes / 4, .seconds_per_item = 4e-3 / kLoopBytes};
      for (int sample = 0; sample < 5; ++sample)
        engine_->history().record(
            CostModel::name_of(layout, "", toolchain_of(nullptr, Job({.threads = 1}))), 1);
      array = tripled(array, {.threads = 1}, 1, layout.seconds_per_item);
      places.push_back(share_of(last_, "sim:0") == 1);
      if (reads_each) first_of(array);
    }
    first_of(array);
    return places;
  }

  std::size_t holders() { return engine_->find("sim:0").gate().holder_count(); }

  static constexpr std::size_t kLoopBytes = 4096;
  const RunOptions single_{.devices = "sim:0", .policy = "single"};
  StoragePtr terms_ = WeighingTask::counting(2, 1);

  Result last_;
};

TEST_F(Plans, KeepTheirTokenUntilTheDeviceIsDone) {
  first_.is_stalled = true;
  StoragePtr array = tripled(WeighingTask::counting(100, 1), single_, 3);
  EXPECT_EQ(holders(), 1);
  std::thread([&] { EXPECT_EQ(share_of(run(single_), "cpu"), 1); }).join();

  // The thread's own next plan goes on under it, unless the policy forbids that.
  array = tripled(array, single_);
  EXPECT_EQ(share_of(last_, "sim:0"), 1);
  EXPECT_EQ(holders(), 1);
  tripled(WeighingTask::counting(100, 1), {.devices = "sim:0", .policy = "tokens:0"});
  EXPECT_EQ(share_of(last_, "cpu"), 1);
  EXPECT_EQ(holders(), 1);

  first_.is_stalled = false;
  EXPECT_TRUE(comes_true([&] { return holders() == 0; }));
  EXPECT_EQ(first_of(array), 81);
}

TEST_F(Plans, AreRefusedAsAWhole) {
  Token other = engine_->find("sim:0").gate().take(Policy::parse("gpu-always"), {});
  const auto free_it = [&](const Progress& /*progress*/) { other.release(); };
  EXPECT_EQ(first_of(tripled(WeighingTask::counting(100, 1),
                             {.devices = "sim:0", .policy = "single", .on_progress = free_it}, 4)),
            81);
  EXPECT_EQ(first_.launches, 2);  // The fixture's.
}

TEST_F(Plans, QueueOnlySoFarAhead) {
  first_.is_stalled = true;
  first_.launches = 0;
  std::jthread loop([&](const std::stop_token& stop) {
    EXPECT_TRUE(fails(ErrorCode::cancelled, "", [&] {
      tripled(WeighingTask::counting(4, 1), {.devices = "sim:0", .stop = stop}, 2000);
    }));
  });
  EXPECT_TRUE(comes_true([&] { return first_.launches >= 256; }));
  std::this_thread::sleep_for(std::chrono::milliseconds(50));
  EXPECT_LE(first_.launches, 512);
}

TEST_F(Plans, SleepWhileTheyWait) {
  first_.launch_seconds = 0.2;
  first_.polls = 0;
  first_of(tripled(WeighingTask::counting(100, 1), single_));
  EXPECT_LT(first_.polls, 5000);  // Spinning asks millions of times.
}

TEST_F(Plans, CanBeReadByACallbackAndByAForkWhileTheyAreFetched) {
#ifdef __SANITIZE_THREAD__
  GTEST_SKIP() << "ThreadSanitizer starts no thread in the child of a fork";
#endif
  first_.is_stalled = true;
  const StoragePtr array = tripled(WeighingTask::counting(100, 1), single_);
  const auto meanwhile = [&](const Progress& /*progress*/) {
    std::thread([&] {
      const pid_t child = fork();
      if (child == 0)
        _exit(static_cast<int>(*static_cast<const std::uint32_t*>(array->on_host().get())));
      int status = 0;
      waitpid(child, &status, 0);
      EXPECT_EQ(WEXITSTATUS(status), 3);
    }).join();
    first_.is_stalled = false;
    EXPECT_EQ(first_of(array), 3);
  };
  Job job({.on_progress = meanwhile}, {.engine = engine_.get()});
  EXPECT_EQ(*static_cast<const std::uint32_t*>(array->share(job).get()), 3);
}

TEST_F(Plans, AreRedoneThoughEachStepTookNewDataThatIsGone) {
  StoragePtr array = WeighingTask::counting(1000, 1);
  std::vector<std::weak_ptr<const void>> taken;
  std::uint32_t expected = 1;
  for (int step = 0; step < 100; ++step) {
    terms_ = WeighingTask::counting(1001, 1);
    taken.emplace_back(terms_->host_memory());
    expected *= 1001 * 1002 / 2;
    array = tripled(array, single_);
  }
  EXPECT_GT(std::ranges::count_if(taken, [](const auto& memory) { return memory.expired(); }), 80);
  first_.has_crashed = true;
  EXPECT_EQ(first_of(array), expected);
}

TEST_F(Plans, AreRedoneFromTheirStartWhenTheDeviceIsLost) {
  StoragePtr array = WeighingTask::counting(100, 1);
  for (int step = 0; step < 5; ++step) array = tripled(array, single_);
  first_.has_crashed = true;
  EXPECT_EQ(first_of(array), 243);
  EXPECT_TRUE(contains(last_.warnings.at(0), "done again on the CPU"));
  EXPECT_TRUE(comes_true([&] { return holders() == 0; }));
}

TEST_F(Plans, AreRedoneFromTheLastGoodResultOfALongLoop) {
  std::uint32_t expected = 1;
  for (int step = 0; step < 5000; ++step) expected *= 3;
  StoragePtr start = WeighingTask::counting(100, 1);
  const std::weak_ptr<const void> first_memory = start->host_memory();
  const StoragePtr array = tripled(std::move(start), single_, 5000);
  EXPECT_TRUE(first_memory.expired());
  first_.has_crashed = true;
  EXPECT_EQ(first_of(array), expected);
}

TEST_F(Plans, SayWhenAResultCannotBeMadeAgain) {
  const std::vector<std::uint32_t> lent(100, 1);
  const StoragePtr array = tripled(storage_over(std::as_bytes(std::span(lent))), single_);
  first_.has_crashed = true;
  EXPECT_TRUE(
      fails(ErrorCode::device_failure, "what it was made from is gone", [&] { first_of(array); }));
}

TEST_F(Plans, NoticeADeviceThatHangs) {
  restart();
  const ScopedVariable impatient("INSPAN_DEVICE_TIMEOUT", "0.2");
  run({.devices = "sim:0"});
  first_.is_stalled = true;
  const StoragePtr array = tripled(WeighingTask::counting(100, 1), single_, 2);
  EXPECT_TRUE(comes_true([&] { return engine_->has_failed_device() && holders() == 0; }));
  EXPECT_EQ(first_of(array), 9);
  EXPECT_TRUE(contains(last_.warnings.at(0), "it hangs"));

  first_.is_stalled = false;
  restart();
  run({.devices = "sim:0"});
  first_.is_stalled = true;
  EXPECT_TRUE(
      contains(run({.devices = "sim:0"}).warnings.at(0), "failed and is set aside: it hangs"));
}

TEST_F(Plans, GiveTheirMemoryBackWhenTheDeviceIsIdle) {
  first_of(tripled(WeighingTask::counting(100000, 1), single_, 3));
  terms_.reset();
  EXPECT_GT(first_.max_bytes_held, 400000);
  EXPECT_TRUE(comes_true([&] { return first_.bytes_held == 0; }));
}

TEST_F(Plans, ALoopEarnsItsMoveAndStaysAndTheNextIsExpectedTo) {
  const std::vector<bool> first = places_in_loop(40, false);
  EXPECT_FALSE(first.front());
  EXPECT_TRUE(first[20]);
  EXPECT_TRUE(std::ranges::is_sorted(first));
  EXPECT_EQ(places_in_loop(40, false), std::vector(40, true));
}

TEST_F(Plans, ALoopThatIsReadAtEachStepKeepsToTheCpu) {
  EXPECT_EQ(places_in_loop(40, true), std::vector(40, false));
}

}  // namespace
}  // namespace inspan
