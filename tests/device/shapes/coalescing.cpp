// How well each kernel's accesses to global memory would coalesce on a GPU.

#include <gtest/gtest.h>

#include <map>

#include "device/shapes/sector_counter.h"
#include "device/shapes/workloads.h"
#include "schedule/engine.h"
#include "support/comes_true.h"
#include "support/tampered_device.h"

namespace inspan {
namespace {

/// The share of the bytes moved that are wanted. A row of bytes that begins within a sector has
/// half.
constexpr double kUsualShare = 0.45;
/// A pyramid's levels skip pixels, and the windows that a cascade has left lie anywhere.
constexpr double kShareOfDetection = 0.15;

void expect_coalesced(const std::vector<Workload>& workloads) {
  Tampering tampering;
  tampering.has_own_memory = true;
  std::vector<std::string> launched;
  tampering.on_launch = [&](const Launch& launch) { launched.push_back(launch.kernel); };
  Engine engine({tampered_driver(tampering)}, DiskCache({}));
  Timeline& timeline = engine.find("tampered:0").timeline();
  for (const Workload& workload : workloads) {
    Job job({.devices = "tampered:0"}, {.engine = &engine});
    sector_counts().clear();
    launched.clear();
    workload.run(job);
    timeline.wait(timeline.flush(), job);
    EXPECT_EQ(job.result().warnings, std::vector<std::string>());
    ASSERT_EQ(sector_counts().size(), launched.size());
    std::map<std::string, SectorCount> by_kernel;
    std::size_t all = 0;
    for (std::size_t at = 0; at < launched.size(); ++at) {
      by_kernel[launched[at]].touched += sector_counts()[at].touched;
      by_kernel[launched[at]].needed += sector_counts()[at].needed;
      all += sector_counts()[at].touched;
    }
    EXPECT_GT(all, 0);
    for (const auto& [kernel, count] : by_kernel) {
      const double share = static_cast<double>(count.needed) / static_cast<double>(count.touched);
      if (count.touched < all / 20) continue;
      EXPECT_GE(share, workload.name == "detect" ? kShareOfDetection : kUsualShare)
          << workload.name << ": " << kernel;
    }
  }
}

TEST(Coalescing, OfArrays) {
  expect_coalesced(array_workloads(64));
}

TEST(Coalescing, OfOperations) {
  expect_coalesced(operation_workloads(20));
}

TEST(Coalescing, IsMissedInAKernelThatStrides) {
  Engine engine(system_drivers(), DiskCache({}));
  Device& device = engine.find("opencl:0").device();
  const auto program =
      device.compile({"apart", "KERNEL apart(GLOBAL u32* x) { x[8 * LOCAL_ID] = 1; }"});
  const auto buffer = device.allocate(1024);
  const auto queue = device.open_queue();
  queue->launch(*program, {.kernel = "apart", .group_size = 32, .arguments = {*buffer}});
  EXPECT_TRUE(comes_true([end = queue->record()] { return end->is_done(); }));
  EXPECT_EQ(sector_counts().back().touched, 32);
  EXPECT_EQ(sector_counts().back().needed, 4);
}

}  // namespace
}  // namespace inspan
