#include "schedule/tokens/config.h"

#include <gtest/gtest.h>

#include <random>

#include "support/expect_error.h"
#include "support/scoped.h"

namespace inspan {
namespace {

constexpr std::string_view kCluster = R"(# For every node.
policy = "adaptive"
tokens = 8
max_load = 60
stages = ["plates/scan", "detect"]

[gpu."cuda:1"]
policy = "cpu-only"

[node.render-07]
tokens = 4

[node."render-*"]
policy = "single"
max_memory = 50.5

[node.render-07.gpu."00000000:6A:00.0"]
tokens = 2
)";

Policy policy_on(const std::string& host, const char* id, const char* address = "",
                 const RunOptions& options = {}) {
  DeviceInfo device;
  device.id = id;
  device.pci_address = address;
  return SharingConfig::parse(kCluster, host).policy_for(options, device);
}

TEST(Config, TheClosestTableWins) {
  EXPECT_EQ(policy_on("desk", "cuda:0").name(), "adaptive");
  EXPECT_EQ(policy_on("desk", "cuda:0").tokens, 8);
  EXPECT_EQ(policy_on("desk", "cuda:1").name(), "cpu-only");
  EXPECT_EQ(policy_on("render-01", "cuda:1").name(), "single");
  EXPECT_EQ(policy_on("RENDER-07.example.org", "cuda:0").name(), "tokens:4");
  EXPECT_EQ(policy_on("render-07", "opencl:3", "0000:6a:00").name(), "tokens:2");

  const Policy asked = policy_on("render-07", "cuda:0", "", {.policy = "utilization"});
  EXPECT_EQ(asked.tokens, Policy::kUnlimited);
  EXPECT_DOUBLE_EQ(asked.max_load, 0.6);
  EXPECT_DOUBLE_EQ(asked.max_memory, 0.505);
}

TEST(Config, RanksStages) {
  const SharingConfig config = SharingConfig::parse(kCluster, "desk");
  EXPECT_EQ(config.rank_of({}, "plates", "scan"), 1);
  EXPECT_EQ(config.rank_of({}, "detect", "scan"), 2);
  EXPECT_GT(config.rank_of({}, "plates", "vote"), Policy::kMaxTokens);
  EXPECT_EQ(config.rank_of({.priority = 5}, "plates", "scan"), 5);
  EXPECT_EQ(SharingConfig().rank_of({}, "hough", "vote"), 1);
  EXPECT_EQ(SharingConfig().rank_of({}, "plates", "warp", 1), 2);
  EXPECT_EQ(config.rank_of({}, "detect", "scan", 1), 3);
  EXPECT_EQ(config.rank_of({}, "plates", "scan", 1), 1);  // It is listed by name.
  EXPECT_EQ(config.rank_of({.priority = 5}, "plates", "warp", 1), 6);
}

TEST(Config, KnowsWhenNoDriverIsNeeded) {
  const auto is_cpu_only = [](const char* toml) {
    return SharingConfig::parse(toml, "a").is_everywhere(Policy::Kind::cpu_only, {});
  };
  EXPECT_TRUE(is_cpu_only("[gpu.'cuda:0']\ntokens = 1\n[node.a]\npolicy = 'cpu-only'"));
  EXPECT_FALSE(is_cpu_only("policy = 'cpu-only'\n[gpu.'cuda:0']\ntokens = 1"));
  EXPECT_FALSE(is_cpu_only("[gpu.'cuda:0']\npolicy = 'cpu-only'"));
}

TEST(Config, AFaultIsNamedWithItsLineEvenOnAnotherNode) {
  for (const auto& [text, cause] : std::initializer_list<std::pair<const char*, const char*>>{
           {"\npolicy = adaptive", "line 2: 'policy = adaptive' is not TOML"},
           {"policy = 'fast'", "line 1: policy must be adaptive"},
           {"policy = 2", "line 1: policy must be a name"},
           {"\n\ntoken = 2", "line 3: 'token' is no setting"},
           {"tokens = 1\ntokens = 2", "line 2"},
           {"[node.other]\ntokens = -1", "line 2: tokens must be a whole number"},
           {"tokens = 1.5", "line 1: tokens must be"},
           {"tokens = '2'", "line 1: tokens must be"},
           {"policy = 'single'\ntokens = 2", "line 2: tokens cannot be given beside"},
           {"max_load = 0.8", "line 1: max_load must be per cent"},
           {"max_memory = nan", "line 1: max_memory must be per cent"},
           {"stages = 'detect'", "line 1: stages must be a list"},
           {"[gpu.0]\ntokens = 1", "line 1: the GPU '0' is neither"},
           {"[gpu]\ntokens = 1", "line 2: gpu needs a name"},
           {"[node.a.example.org]\ntokens = 1", "a name with dots needs quotes"},
           {"[node.a\ntokens = 1", "line 1"},
           {"[=]", "line 1"},
       }) {
    EXPECT_TRUE(
        fails(ErrorCode::bad_input, cause, [&, toml = text] { SharingConfig::parse(toml, "a"); }));
  }
}

TEST(Config, AMutantIsReadOrRefusedWithALine) {
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < 3000; ++round) {
    std::string toml(kCluster);
    for (int edit = 0; edit < 2; ++edit) {
      constexpr std::string_view kLetters = "[]\"'=.,#\n\r{}-0:*\\ e\xC3";
      toml.replace(random() % toml.size(), random() % 3, 1, kLetters[random() % kLetters.size()]);
    }
    try {
      SharingConfig::parse(toml, "render-07");
    } catch (const Error& error) {
      ASSERT_TRUE(std::string_view(error.what()).starts_with("line ")) << error.what();
      ++refused;
    }
  }
  EXPECT_GT(refused, 1000);
}

TEST(Config, ComesFromTheUsersFolderAndTheEnvironment) {
  const TemporaryFolder folder;
  folder.write("inspan/config.toml", "\xEF\xBB\xBFtokens = 3\r\n");
  const ScopedVariable unnamed("INSPAN_CONFIG", "");
  const ScopedVariable base("XDG_CONFIG_HOME", folder.path());
  EXPECT_EQ(SharingConfig::of_machine().policy_for({}, {}).name(), "tokens:3");
  const ScopedVariable policy("INSPAN_POLICY", "single");
  EXPECT_EQ(SharingConfig::of_machine().policy_for({}, {}).name(), "single");
  const ScopedVariable named("INSPAN_CONFIG", folder.path() / "absent.toml");
  EXPECT_TRUE(fails(ErrorCode::not_found, "absent.toml", SharingConfig::of_machine));
}

}  // namespace
}  // namespace inspan
