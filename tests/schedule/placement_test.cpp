// "auto" on a virtual clock: plans are costed from stated speeds, and nothing is timed.

#include "schedule/simulated_machine.h"

namespace inspan {
namespace {

constexpr std::size_t kItems = 1000;

class Automatic : public SimulatedMachine {
 protected:
  Automatic() { drivers_ = {simulated_driver({&first_})}; }

  /// Plans one task of this many CPU seconds, lets the placement learn what would have happened,
  /// and gives the seconds that it would have taken.
  double pretend(double cpu_seconds) {
    if (!engine_) engine_ = std::make_unique<Engine>(drivers_, DiskCache(cache_.path()));
    WeighingTask task(kItems, 10, cpu_seconds / kItems);
    const TaskLayout layout = task.layout();
    Job job({.threads = 1}, {.engine = engine_.get()});
    Division division = engine_->placement().divide(task, layout, job);
    double seconds = 0;
    device_share_ = 0;
    for (Assignment& worker : division.workers) {
      worker.items_done = static_cast<std::size_t>(std::ceil(worker.share * kItems));
      worker.working_seconds = static_cast<double>(worker.items_done) * layout.seconds_per_item;
      if (worker.slot == nullptr && worker.share < 0.98)
        worker.working_seconds *= cpu_slowdown_beside_device_;
      if (worker.slot != nullptr) {
        worker.slot->prepare(task, job, worker.startup);
        if (worker.startup == Startup::compiling) worker.startup_seconds = kCompileSeconds;
        if (worker.startup == Startup::loading) worker.startup_seconds = kLoadSeconds;
        worker.fixed_seconds = transfer_seconds_;
        worker.working_seconds /= device_speed_;
        device_share_ = worker.share;
      }
      seconds =
          std::max(seconds, worker.startup_seconds + worker.fixed_seconds + worker.working_seconds);
    }
    engine_->placement().learn(layout, division, job);
    return seconds;
  }

  double mean_of(int runs, double cpu_seconds) {
    double total = 0;
    for (int run = 0; run < runs; ++run) total += pretend(cpu_seconds);
    return total / runs;
  }

  static constexpr double kCompileSeconds = 3;
  static constexpr double kLoadSeconds = 0.1;
  double device_speed_ = 50;
  double transfer_seconds_ = 0;
  double cpu_slowdown_beside_device_ = 1;
  double device_share_ = 0;
};

TEST_F(Automatic, OpensNoDriverForSmallJobs) {
  mean_of(1000, 50e-6);
  mean_of(10, 0.01);
  EXPECT_EQ(first_.times_opened, 0);
}

TEST_F(Automatic, PaysForTheDeviceOnceDoingWithoutHasCostAsMuch) {
  mean_of(40, 0.01);
  EXPECT_EQ(first_.compiles, 0);
  mean_of(20, 0.01);
  EXPECT_GT(device_share_, 0.95);
}

TEST_F(Automatic, UsesTheDeviceAtOnceForALargeJob) {
  pretend(10);
  EXPECT_GT(device_share_, 0.95);
}

TEST_F(Automatic, ComesWithin5PerCentOfTheBestSplitOnceWarm) {
  constexpr double kCpuSeconds = 0.1;
  for (const double speed : {0.01, 0.3, 1.0, 5.0, 100.0}) {
    for (const double transfer : {0.0, 0.02, 0.3}) {
      restart();
      std::filesystem::remove_all(cache_.path());
      device_speed_ = speed;
      transfer_seconds_ = transfer;
      mean_of(20, kCpuSeconds);
      const double best = std::min(kCpuSeconds, (kCpuSeconds + speed * transfer) / (1 + speed));
      EXPECT_LT(mean_of(1000, kCpuSeconds), 1.05 * best)
          << "speed " << speed << ", transfer " << transfer;
    }
  }
}

TEST_F(Automatic, StopsSplittingWhenTheDeviceCostsTheCpuMoreThanItGives) {
  device_speed_ = 0.15;
  cpu_slowdown_beside_device_ = 1.5;
  mean_of(200, 0.1);
  EXPECT_LT(mean_of(500, 0.1), 0.105);
}

TEST_F(Automatic, ANewProcessKnowsWhatTheLastOneLearnt) {
  pretend(10);
  restart();
  pretend(1);  // Loading is cheap, though compiling was not.
  EXPECT_GT(device_share_, 0.95);

  device_speed_ = 0.01;
  mean_of(3, 0.5);
  restart();
  first_.times_opened = first_.calls = 0;
  pretend(0.5);
  EXPECT_EQ(first_.calls, 0);
}

TEST_F(Automatic, FindsOutThatADeviceHasBecomeFast) {
  device_speed_ = 0.01;
  mean_of(20, 1);
  device_speed_ = 50;
  mean_of(200, 1);
  EXPECT_GT(device_share_, 0.95);
}

TEST_F(Automatic, BelievesForAnHourThatThereIsNoDevice) {
  const DiskCache cache(cache_.path());
  for (const int age : {60, 4000}) {
    restart();
    KnownDevices(cache).record({}, std::time(nullptr) - age);
    pretend(10);
    EXPECT_EQ(device_share_ > 0, age > 3600);
  }
}

TEST_F(Automatic, AProcessThatIsShownNoDeviceHidesNoneFromOthers) {
  {
    const ScopedVariable hidden("CUDA_VISIBLE_DEVICES", "");
    Engine({}, DiskCache(cache_.path())).list();
  }
  pretend(10);
  EXPECT_GT(device_share_, 0);
  restart();
  Engine({}, DiskCache(cache_.path())).list();  // Kept from it in a way that leaves no trace.
  pretend(10);
  EXPECT_GT(device_share_, 0);
}

TEST_F(Automatic, UsesOneViewOfACardThatTwoDriversList) {
  first_.pci_address = second_.pci_address = "0000:65:00";
  drivers_.push_back(simulated_driver({&second_}, "other"));
  pretend(10);
  EXPECT_EQ(second_.calls, 0);
  EXPECT_EQ(engine_->list().devices.at(2).note, "it is the same card as sim:0");
  EXPECT_EQ(share_of(run({.devices = "other:0"}), "other:0"), 1);
}

TEST_F(Automatic, RunsForRealAndAvoidsADeviceThatFailed) {
  first_.miscounts = true;
  EXPECT_EQ(run({}, 100, 10, 1).warnings.size(), 1);
  EXPECT_TRUE(run({}, 100, 10, 1).warnings.empty());
}

}  // namespace
}  // namespace inspan
