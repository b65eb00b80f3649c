// The words of groups.cl in a user's kernel, against plain loops.

#include <gtest/gtest.h>

#include <algorithm>
#include <bit>
#include <numeric>

#include "device/cuda_double/control.h"
#include "ops/kernel/user_kernel.h"
#include "schedule/engine.h"
#include "support/expect_error.h"
#include "support/scoped.h"

namespace inspan {
namespace {

class Dialect : public testing::TestWithParam<const char*> {
 protected:
  static constexpr std::size_t kThreads = 128;
  using Numbers = std::vector<std::int64_t>;

  Dialect() {
    cuda_double::control() = {};
    for (std::size_t at = 0; at < x_.size(); ++at) x_[at] = static_cast<std::int32_t>(at * at % 13);
  }

  Numbers run(const std::string& source) {
    const UserKernel kernel({"x: int32[n] -> y: int64[n]", source});
    Job job({.devices = GetParam()}, {.engine = &engine_});
    const Values outputs = kernel.operation().run({{"x", Array::borrow(x_, {kThreads})}}, job);
    const auto y = std::get<Array>(outputs.at("y")).values<std::int64_t>();
    return {y.begin(), y.end()};
  }

  /// In two groups. The body leaves its result in `own`.
  Numbers each_gives(const std::string& body) {
    return run(
        "#pragma inspan group_size 64\n#define MINUS(a, b) ((a) - (b))\ntypedef PACK_OF(i32, 4) "
        "Four;\n"
        "KERNEL f(GLOBAL const i32* x, GLOBAL i64* y) {\n  EXCHANGE_MEMORY(i64);\n"
        "  const u32 i = GROUP_ID * GROUP_SIZE + LOCAL_ID;\n  i64 own = x[i];\n" +
        body + "\n  y[i] = own;\n}");
  }

  template <class Element>
  static Numbers expected(const Element& element) {
    Numbers numbers(kThreads);
    for (std::size_t at = 0; at < kThreads; ++at)
      numbers[at] = static_cast<std::int64_t>(element(at));
    return numbers;
  }

  [[nodiscard]] std::int64_t sum_of(std::size_t first, std::size_t end) const {
    return std::accumulate(x_.data() + first, x_.data() + end, 0);
  }

  [[nodiscard]] std::uint32_t lanes_with(std::size_t thread, std::int32_t value) const {
    std::uint32_t lanes = 0;
    for (std::size_t lane = 0; lane < 32; ++lane)
      lanes |= (x_[thread / 32 * 32 + lane] == value ? 1U : 0U) << lane;
    return lanes;
  }

  std::vector<std::int32_t> x_ = std::vector<std::int32_t>(kThreads);
  ScopedVariable library_{"INSPAN_CUDA_LIBRARY", CUDA_DOUBLE};
  ScopedVariable compiler_{"INSPAN_NVRTC_LIBRARY", NVRTC_DOUBLE};
  Engine engine_;
};

TEST_P(Dialect, HasSubgroupsAndAScan) {
  EXPECT_EQ(each_gives("own <<= 40; SUBGROUP_SHUFFLE(i64, own, 31 - LANE_ID);"),
            expected([&](std::size_t at) { return std::int64_t{x_[at ^ 31]} << 40; }));
  EXPECT_EQ(each_gives("SUBGROUP_REDUCE(i64, own, MINUS, 4);"), expected([&](std::size_t at) {
              const std::int32_t* own = &x_[at / 4 * 4];
              return (own[0] - own[2]) - (own[1] - own[3]);
            }));
  EXPECT_EQ(
      each_gives(
          "u32 set; u32 same; SUBGROUP_BALLOT(set, own == 4); SUBGROUP_MATCH(same, (u32)x[i], 4);"
          "own = (i64)(set ^ same << 1) + POPULATION_COUNT(same) + LEADING_ZEROS(set);"),
      expected([&](std::size_t at) {
        const std::uint32_t same = lanes_with(at, x_[at]);
        return std::int64_t{lanes_with(at, 4) ^ same << 1} + std::popcount(same) +
               std::countl_zero(lanes_with(at, 4));
      }));
  EXPECT_EQ(each_gives("i64 total; GROUP_SCAN(i64, own, total); own += 10000 * total;"),
            expected([&](std::size_t at) {
              return sum_of(at / 64 * 64, at) + 10000 * sum_of(at / 64 * 64, at / 64 * 64 + 64);
            }));
}

TEST_P(Dialect, HasPacksAndAtomics) {
  EXPECT_EQ(each_gives(
                "const Four four = LOAD_PACK(Four, x + i / 4 * 4); own = four.at[1] + four.at[3];"),
            expected([&](std::size_t at) { return x_[at / 4 * 4 + 1] + x_[at / 4 * 4 + 3]; }));
  EXPECT_EQ(each_gives(R"(
    GROUP_MEMORY u32 cells[5];
    GROUP_MEMORY u64 wide;
    GROUP_MEMORY float real;
    if (LOCAL_ID < 5) cells[LOCAL_ID] = LOCAL_ID == 2 ? 255 : 0;
    if (LOCAL_ID == 0) wide = 0, real = 0;
    GROUP_BARRIER();
    ATOMIC_MAX(&cells[0], (u32)own);
    ATOMIC_OR(&cells[1], (u32)own);
    ATOMIC_AND(&cells[2], (u32)own | 64u);
    ATOMIC_EXCHANGE(&cells[3], 7u);
    ATOMIC_COMPARE_EXCHANGE(&cells[4], 0u, 9u);
    ATOMIC_ADD_U64(IN_GROUP_MEMORY, &wide, -own * 1000000000);
    ATOMIC_ADD_F32(IN_GROUP_MEMORY, &real, (float)own);
    GROUP_BARRIER();
    own = LOCAL_ID < 5 ? (i64)cells[LOCAL_ID] : LOCAL_ID == 5 ? (i64)wide : (i64)real;)"),
            expected([&](std::size_t at) {
              const std::int64_t sum = sum_of(at / 64 * 64, at / 64 * 64 + 64);
              return Numbers{
                  12, 15, 64, 7, 9, -sum * 1000000000, sum}[std::min<std::size_t>(at % 64, 6)];
            }));
}

TEST_P(Dialect, LeavesItsFurtherWordsToSourcesThatAskForThem) {
  const std::string old =
      "FUNCTION i32 ATOMIC_MAX(i32 LANE_ID) { return LANE_ID; }  // #pragma inspan group_size 64\n"
      "KERNEL f(GLOBAL const i32* x, GLOBAL i64* y) {\n"
      "  const u32 UNROLLED = GROUP_ID * GROUP_SIZE + LOCAL_ID;\n"
      "  if (UNROLLED < 128) y[UNROLLED] = ATOMIC_MAX(x[UNROLLED]);\n}";
  EXPECT_EQ(run(old), expected([&](std::size_t at) { return x_[at]; }));
}

TEST_P(Dialect, RefusesTooNarrowAnExchange) {
  EXPECT_TRUE(fails(ErrorCode::bad_input, "does not compile", [&] {
    run("#pragma inspan group_size 64\nKERNEL f(GLOBAL i64* y) {\n"
        "  EXCHANGE_MEMORY(u32); i64 own = 1; SUBGROUP_SHUFFLE(i64, own, 0); y[LOCAL_ID] = "
        "own;\n}");
  }));
}

TEST(GroupSize, IsReadAsACompilerReadsADirective) {
  EXPECT_EQ(fixed_group_size("/* a\n*/ #\tpragma  inspan group_size\t64 // b\r\n"), 64);
  EXPECT_EQ(fixed_group_size("/*\n#pragma inspan group_size 64\n*/\n#\n#pragma unroll /*"),
            std::nullopt);
  for (const char* text :
       {"#pragma inspan group_size 100", "#pragma inspan groupsize 64", "#pragma inspan"})
    EXPECT_TRUE(
        fails(ErrorCode::invalid_argument, "32, 64, 128 or 256", [&] { fixed_group_size(text); }));
  EXPECT_TRUE(fails(ErrorCode::invalid_argument, "both 64 and 32", [] {
    fixed_group_size("#pragma inspan group_size 64\n#pragma inspan group_size 32");
  }));
}

INSTANTIATE_TEST_SUITE_P(Pocl, Dialect, testing::Values("opencl:0"));
INSTANTIATE_TEST_SUITE_P(OtherOpencl, Dialect, testing::Values("opencl:0"));
INSTANTIATE_TEST_SUITE_P(Cuda, Dialect, testing::Values("cuda:0"));

}  // namespace
}  // namespace inspan
