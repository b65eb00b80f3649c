#include <gtest/gtest.h>

#include "core/job.h"

namespace inspan {
namespace {

Profile two_threads_and_a_card() {
  return {.seconds = 10,
          .spans = {
              {"op", "", Activity::compute, 0, 0, 10, 0},
              {"op/vote", "", Activity::compute, 0, 1, 9, 0},
              {"op/vote/simd", "cpu", Activity::compute, 0, 1, 5, 0},
              {"op/vote/upload", "cuda:0", Activity::transfer, 2, 1.5, 2.5, 700},
              {"op/vote/simd", "cpu", Activity::compute, 1, 2, 6, 0},
              {"op/vote/kernel", "cuda:0", Activity::compute, 2, 3, 8, 0},
              {"op/simd", "cpu", Activity::compute, 0, 9, 10, 0},
          }};
}

TEST(Profile, CountsThreadsSideBySideOnce) {
  const std::vector<ProfileRow> rows = two_threads_and_a_card().by_path();
  std::string order;
  for (const ProfileRow& row : rows) order += row.name + " ";
  EXPECT_EQ(order, "op op/vote op/vote/simd op/vote/upload op/vote/kernel op/simd ");
  EXPECT_EQ(rows[2].calls, 2);
  EXPECT_EQ(rows[2].seconds, 5);
  EXPECT_EQ(rows[2].share, 0.5);
}

TEST(Profile, GivesEachLayerItsOwnTimeFromAllPaths) {
  std::map<std::string, double> seconds;
  for (const ProfileRow& row : two_threads_and_a_card().by_layer()) seconds[row.name] = row.seconds;
  const std::map<std::string, double> expected = {
      {"op", 1}, {"vote", 1}, {"simd", 6}, {"upload", 1}, {"kernel", 5}};
  EXPECT_EQ(seconds, expected);
}

TEST(Profile, KeepsTransfersApart) {
  const std::vector<DeviceTime> devices = two_threads_and_a_card().by_device();
  ASSERT_EQ(devices.size(), 2);
  EXPECT_EQ(devices[0].compute_seconds, 6);
  EXPECT_EQ(devices[1].device, "cuda:0");
  EXPECT_EQ(devices[1].compute_seconds, 5);
  EXPECT_EQ(devices[1].transfer_seconds, 1);
  EXPECT_EQ(devices[1].transfer_bytes, 700);
}

TEST(Profile, NestsHelpersLayersUnderTheCallers) {
  Job job({.threads = 3, .profile = true});
  {
    const ProfileScope outer(job.profiler(), "outer");
    job.parallel_for(500, 1,
                     [&](Range /*piece*/) { const ProfileScope inner(job.profiler(), "inner"); });
  }
  const std::vector<ProfileRow> rows = job.result().run.profile.value_or(Profile()).by_path();
  ASSERT_EQ(rows.size(), 2);
  EXPECT_EQ(rows[1].name, "outer/inner");
  EXPECT_EQ(rows[1].calls, 500);
}

}  // namespace
}  // namespace inspan
