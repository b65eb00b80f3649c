#include <csignal>
#include <cstdlib>

#include "core/files/files.h"
#include "image/synthetic.h"
#include "ops/catalog.h"
#include "ops/conformance.h"
#include "schedule/engine.h"
#include "support/comes_true.h"
#include "support/expect_error.h"
#include "support/scoped.h"

namespace inspan {
namespace {

// First, while nothing has opened the driver.
TEST(Pocl, LeavesTheHostsSignalHandlersAlone) {
  std::signal(SIGUSR1, SIG_IGN);
  const auto handlers = [] {
    std::vector<void (*)(int)> all;
    for (int signal = 1; signal < 32; ++signal) {
      struct sigaction action{};
      sigaction(signal, nullptr, &action);
      all.push_back(action.sa_handler);
    }
    return all;
  };
  const auto before = handlers();
  const TemporaryFolder cache;
  Engine engine(system_drivers(), DiskCache(cache.path()));
  expect_conformance({.devices = "opencl:0"}, Samples::small, {.engine = &engine});
  EXPECT_EQ(handlers(), before);
}

TEST(Pocl, IsUsedOnlyWhenNamed) {
  const DeviceList list = list_devices();
  ASSERT_EQ(list.devices.size(), 3);
  EXPECT_EQ(list.devices[2].id, "opencl:1");
  EXPECT_FALSE(list.devices[2].automatic);
  EXPECT_EQ(list.drivers[0].problem, "absent is not installed");
}

TEST(Pocl, ConformsOnEachDevice) {
  expect_conformance({.devices = "opencl:0"}, Samples::all);
  expect_conformance({.devices = "opencl:1"}, Samples::small);
}

TEST(Pocl, ConformsOnSplits) {
  expect_conformance({.devices = "cpu,opencl:0,opencl:1"}, Samples::all);
  expect_conformance({.devices = "cpu,opencl:0,opencl:1", .split = {41, 32, 27}}, Samples::all);
  expect_conformance({.devices = "opencl:1,cpu", .split = {99, 1}}, Samples::small);
  expect_conformance({.devices = "opencl:0,opencl:1"}, Samples::small);
}

TEST(Pocl, ConformsWhenStreamingThroughLittleMemory) {
  const auto stream = [](const char* bytes, const std::vector<std::string>& operations) {
    const ScopedVariable little("INSPAN_DEVICE_MEMORY", bytes);
    Engine engine;
    expect_conformance({.devices = "cpu,opencl:0", .split = {80, 20}}, Samples::all,
                       {.engine = &engine}, operations);
  };
  stream("100000", {"hough", "eval", "trend", "grey", "subtract", "blobs"});
  stream("1000000",
         {"rmsd", "align", "blur", "warp"});  // A device needs all the frames, chains or pixels.
  stream("400000", {"detect"});               // One row of windows needs about half of that.
}

TEST(Pocl, GivesUpOnACascadeThatDoesNotFit) {
  expect_conformance({.devices = "opencl:0"}, Samples::small, {},
                     {"detect"});  // For the kernel's check.
  const ScopedVariable little("INSPAN_DEVICE_MEMORY", "60000");
  Engine engine;
  Job job({.devices = "opencl:0"}, {.engine = &engine});
  find_operation("detect").run({{"image", patchwork({40, 30}, 1)}}, job);
  EXPECT_TRUE(contains(job.result().warnings.at(0), "too little free memory"));
}

TEST(Pocl, ReportsACompileErrorWithTheSourcesOwnLine) {
  Engine engine;
  EXPECT_TRUE(fails(ErrorCode::device_failure, ":2:", [&] {
    engine.find("opencl:0").device().compile({"broken", "\nKERNEL k() { nonsense; }"});
  }));
}

// tools/check_other_compilers.sh runs it on each driver that it installs.
TEST(OtherOpencl, Conforms) {
  const TemporaryFolder cache;
  Engine engine(system_drivers(), DiskCache(cache.path()));
  std::vector<std::string> names;
  for (const Operation* operation : operations()) {
    if (operation->name != "trend" || engine.find("opencl:0").device().info().float64)
      names.push_back(operation->name);
  }
  expect_conformance({.devices = "opencl:0"}, Samples::all, {.engine = &engine}, names);
  expect_conformance({.devices = "cpu,opencl:0", .split = {40, 60}}, Samples::small,
                     {.engine = &engine}, names);
}

std::string oclgrind_findings() {
  return read_file(std::getenv("OCLGRIND_LOG"), 64 * kMebibyte);
}

// One test, because the findings of all kernels go to one file.
TEST(Oclgrind, FindsNothingInOurKernelsButDoesFindAPlantedRace) {
  const TemporaryFolder cache;
  Engine engine(system_drivers(), DiskCache(cache.path()));
  Device& device = engine.find("opencl:0").device();
  ASSERT_TRUE(contains(device.info().name, "Oclgrind"));
  expect_conformance({.devices = "opencl:0"}, Samples::small, {.engine = &engine});
  expect_conformance({.devices = "cpu,opencl:0", .split = {50, 50}}, Samples::small,
                     {.engine = &engine});
  EXPECT_EQ(oclgrind_findings(), "");

  const auto program =
      device.compile({"race", "KERNEL race(GLOBAL u32* sum) { *sum += LOCAL_ID; }"});
  const auto buffer = device.allocate(4);
  const auto queue = device.open_queue();
  queue->zero(*buffer, 4);
  queue->launch(*program, {.kernel = "race", .group_size = 4, .arguments = {*buffer}});
  EXPECT_TRUE(comes_true([end = queue->record()] { return end->is_done(); }));
  EXPECT_TRUE(contains(oclgrind_findings(), "data race"));
}

}  // namespace
}  // namespace inspan
