#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <memory>

#include "schedule/engine.h"
#include "schedule/executor.h"
#include "support/scoped.h"
#include "support/simulated_device.h"
#include "support/weighing_task.h"

namespace inspan {

/// A machine with the devices sim:0 and sim:1.
class SimulatedMachine : public testing::Test {
 protected:
  /// Like a new process: only the disk cache stays.
  void restart() {
    engine_.reset();
    EXPECT_EQ(first_.live_objects + second_.live_objects, 0);
  }
  void TearDown() override { restart(); }

  /// Runs a task, and checks its output.
  Result run(RunOptions options, std::size_t items = 100, std::size_t terms = 10,
             double seconds_per_item = 1e-6) {
    if (!engine_) engine_ = std::make_unique<Engine>(drivers_, DiskCache(cache_.path()));
    WeighingTask task(items, terms, seconds_per_item);
    Job job(std::move(options), {.engine = engine_.get()});
    execute(task, job);
    EXPECT_TRUE(task.is_right());
    return job.result();
  }

  static double share_of(const Result& result, const std::string& id) {
    const auto found = std::ranges::find(result.run.devices, id, &DeviceShare::id);
    return found == result.run.devices.end() ? 0 : found->share;
  }

  Simulation first_;
  Simulation second_;
  std::vector<Driver> drivers_ = {simulated_driver({&first_, &second_})};
  TemporaryFolder cache_;
  std::unique_ptr<Engine> engine_;
};

}  // namespace inspan
