#include <sched.h>

#include <algorithm>
#include <latch>
#include <set>

#include "core/job.h"
#include "core/system/cpu.h"
#include "support/expect_error.h"
#include "support/scoped.h"

namespace inspan {
namespace {

TEST(Cores, FollowTheAffinityMask) {
  std::thread([] {
    cpu_set_t one{};
    CPU_SET(static_cast<std::size_t>(sched_getcpu()), &one);
    ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
    EXPECT_EQ(usable_cores(), 1);
  }).join();
}

TEST(Cores, FollowTheTightestCgroupAbove) {
  const TemporaryFolder root;
  EXPECT_EQ(cgroup_cpu_quota(root.path()), std::nullopt);
  root.write("proc/self/cgroup", "0::/pods/a:b\n");
  root.write("sys/fs/cgroup/pods/a:b/cpu.max", "max 100000\n");
  EXPECT_EQ(cgroup_cpu_quota(root.path()), std::nullopt);
  root.write("sys/fs/cgroup/pods/cpu.max", "250000 100000\n");
  EXPECT_EQ(cgroup_cpu_quota(root.path()), 2.5);
  root.write("sys/fs/cgroup/pods/a:b/cpu.max", "50000 100000\n");
  EXPECT_EQ(cgroup_cpu_quota(root.path()), 0.5);
}

TEST(Memory, FollowsTheTightestCgroupOfEitherVersion) {
  const TemporaryFolder root;
  root.write("proc/self/cgroup", "0::/pods/a\n7:memory:/docker/abc\n");
  root.write("sys/fs/cgroup/pods/a/memory.max", "max\n");
  EXPECT_EQ(cgroup_memory_limit(root.path()), std::nullopt);
  root.write("sys/fs/cgroup/pods/memory.max", "8589934592\n");
  EXPECT_EQ(cgroup_memory_limit(root.path()), 0x1p33);
  root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "1073741824\n");
  EXPECT_EQ(cgroup_memory_limit(root.path()), 0x1p30);
}

TEST(Cores, FollowAVersion1CgroupMountedAtItsTop) {
  const TemporaryFolder root;
  root.write("proc/self/cgroup", "5:cpuset:/x\n4:cpu,cpuacct:/docker/abc\n");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n");
  root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1\n");
  EXPECT_EQ(cgroup_cpu_quota(root.path()), std::nullopt);
  root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "300000\n");
  EXPECT_EQ(cgroup_cpu_quota(root.path()), 3);
}

TEST(Cores, AreOverriddenByOptionThenEnvironment) {
  const ScopedVariable seven("INSPAN_THREADS", "7");
  EXPECT_EQ(resolve_threads(0), 7);
  EXPECT_EQ(resolve_threads(3), 3);
  const ScopedVariable wrong("INSPAN_THREADS", "many");
  EXPECT_TRUE(fails(ErrorCode::invalid_argument, "INSPAN_THREADS", [] { resolve_threads(0); }));
  EXPECT_TRUE(fails(ErrorCode::invalid_argument, "-1", [] { resolve_threads(-1); }));
}

TEST(Job, RunsOnAsManyThreadsAsAskedAndNoMore) {
  Job job({.threads = 4});
  std::latch all_inside(4);
  job.parallel_for(4, 1, [&](Range /*piece*/) { all_inside.arrive_and_wait(); });

  Job two({.threads = 2});
  std::mutex mutex;
  std::set<std::thread::id> seen;
  two.parallel_for(10000, 1, [&](Range /*piece*/) {
    const std::scoped_lock lock(mutex);
    seen.insert(std::this_thread::get_id());
  });
  EXPECT_LE(seen.size(), 2);
}

TEST(Job, CoversEachItemOnceWhenNestedAndShared) {
  std::vector<std::atomic<int>> visits(1001);
  std::vector<std::jthread> callers(4);
  for (std::jthread& caller : callers) {
    caller = std::jthread([&] {
      Job job({.threads = 3});
      job.parallel_for(visits.size(), 97, [&](Range outer) {
        job.parallel_for(outer.size(), 5, [&](Range inner) {
          for (std::size_t at = inner.begin; at < inner.end; ++at) ++visits[outer.begin + at];
        });
      });
    });
  }
  callers.clear();
  EXPECT_EQ(std::count(visits.begin(), visits.end(), 4), visits.size());
}

TEST(Job, PassesAHelpersErrorToTheCaller) {
  Job job({.threads = 3});
  EXPECT_TRUE(fails(ErrorCode::bad_input, "piece 7", [&] {
    job.parallel_for(1UL << 40, 1, [](Range piece) {
      if (piece.begin == 7) throw Error(ErrorCode::bad_input, "piece 7");
    });
  }));
}

TEST(Job, StopsWhenAsked) {
  std::stop_source stop;
  Job job({.threads = 3, .stop = stop.get_token()});
  EXPECT_TRUE(fails(ErrorCode::cancelled, "cancelled", [&] {
    job.parallel_for(1UL << 40, 1, [&](Range /*piece*/) { stop.request_stop(); });
  }));
}

}  // namespace
}  // namespace inspan
