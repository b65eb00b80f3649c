#include <gtest/gtest.h>

#include <atomic>

#include "array/fused/samples.h"
#include "array/language/build.h"
#include "array/plan/context.h"
#include "array/primitives/launches.h"
#include "inspan/inspan.h"

namespace inspan::lazy {

namespace {

std::atomic<std::size_t> elements_divided{0};

/// The int64 quotients and the int32 remainders of int64 numbers.
class DivideTask final : public Task {
 public:
  DivideTask(std::int64_t divisor, std::vector<StoragePtr> numbers, OutputStorages results)
      : Task(std::move(numbers), std::move(results)), divisor_(divisor) {}

  [[nodiscard]] TaskLayout layout() override {
    return with_traffic({.name = "divide",
                         .items = output()->bytes() / 8,
                         .grain = 64,
                         .seconds_per_item = 1e-8,
                         .is_cpu_only = divisor_ > INT32_MAX});
  }
  [[nodiscard]] KernelSource kernel() const override {
    return {"divide", R"(
      KERNEL divide(GLOBAL const i64* numbers, i64 numbers_origin, GLOBAL i64* quotients,
                    i64 quotients_origin, GLOBAL i32* remainders, i64 remainders_origin, i64 first,
                    i64 end, i64 divisor) {
        const i64 group = first + (i64)GROUP_ID * 256;
        for (i64 at = group + LOCAL_ID; at < group + 256 && at < end; at += GROUP_SIZE) {
          quotients[at - quotients_origin] = numbers[at - numbers_origin] / divisor;
          remainders[at - remainders_origin] = (i32)(numbers[at - numbers_origin] % divisor);
        }
      })"};
  }
  [[nodiscard]] bool passes_known_answers(DeviceSlot& slot, const Program& program,
                                          Job& trial) const override {
    const auto make = [] {
      return DivideTask(3, {sample_digits(DType::int64, 20)},
                        {std::make_shared<Storage>(160), std::make_shared<Storage>(80)});
    };
    return agrees_with_cpu(make, slot, program, trial);
  }
  [[nodiscard]] Range reads(std::size_t /*input*/, Range items) const override {
    return writes(0, items);
  }
  [[nodiscard]] Range writes(std::size_t output, Range items) const override {
    const std::size_t bytes = output == 0 ? 8 : 4;
    return {items.begin * bytes, items.end * bytes};
  }

  void compute(const HostPiece& piece, Job& /*job*/) override {
    for (std::size_t at = piece.items.begin; at < piece.items.end; ++at) {
      const std::int64_t number = piece.input<std::int64_t>(0)[at];
      reinterpret_cast<std::int64_t*>(piece.outputs[0])[at] = number / divisor_;
      reinterpret_cast<std::int32_t*>(piece.outputs[1])[at] =
          static_cast<std::int32_t>(number % divisor_);
    }
    elements_divided += piece.items.size();
  }
  void compute(DevicePiece& piece) const override {
    piece.launch(
        launch_of("divide", piece.items.size(), *piece.inputs[0].buffer, piece.inputs[0].origin(8),
                  *piece.outputs[0].buffer, piece.outputs[0].origin(8), *piece.outputs[1].buffer,
                  piece.outputs[1].origin(4), piece.items.begin, piece.items.end, divisor_));
  }

 private:
  std::int64_t divisor_;
};

struct Divide {
  std::int64_t divisor;

  bool operator==(const Divide&) const = default;
  [[nodiscard]] static std::string_view name() { return "divide"; }
  [[nodiscard]] std::unique_ptr<Task> task(std::vector<StoragePtr> inputs, OutputStorages outputs,
                                           const Job& /*job*/) const {
    return std::make_unique<DivideTask>(divisor, std::move(inputs), std::move(outputs));
  }
};

std::vector<Expr> divided(const Expr& numbers, std::int64_t divisor) {
  return apply_primitive(Divide{divisor}, {numbers.node()},
                         {{DType::int64, numbers.shape()}, {DType::int32, numbers.shape()}});
}

void expect_division(const std::vector<Expr>& results, std::int64_t divisor) {
  const Array quotients = results[0].eval();
  const Array remainders = results[1].eval();
  for (std::size_t at = 0; at < quotients.size(); ++at) {
    ASSERT_EQ(quotients.values<std::int64_t>()[at], static_cast<std::int64_t>(at) / divisor);
    ASSERT_EQ(remainders.values<std::int32_t>()[at], static_cast<std::int64_t>(at) % divisor);
  }
}

TEST(Primitive, RunsOnceForOutputsThatAreReadOneAfterAnother) {
  elements_divided = 0;
  expect_division(divided(arange(1000), 7), 7);
  EXPECT_EQ(elements_divided, 1000);
}

TEST(Primitive, IsSharedOnlyByCallsWithEqualSettings) {
  const Expr numbers = arange(1000);
  const std::vector<Expr> first = divided(numbers, 7);
  const std::vector<Expr> same = divided(numbers, 7);
  const std::vector<Expr> other = divided(numbers, 9);
  elements_divided = 0;
  EXPECT_TRUE(all(first[0] * 7 + same[1] == other[0] * 9 + other[1]).item<bool>());
  expect_division(first, 7);
  expect_division(same, 7);
  expect_division(other, 9);
  EXPECT_EQ(elements_divided, 2000);
}

TEST(Primitive, WorksWithOneOutputDroppedInALongChainAndOnNothing) {
  Expr numbers = arange(10);
  for (int step = 0; step < 2000; ++step) numbers = divided(numbers * 3, 3)[0];
  EXPECT_EQ(sum(numbers).item(), 45);
  EXPECT_EQ(divided(arange(0), 3)[1].eval().shape(), Shape{0});
}

TEST(Primitive, ExplainsWhichOutputAStepReads) {
  const std::string text = explain(divided(arange(1000), 7)[1] + 1, "none");
  EXPECT_NE(text.find("kernel 2: divide\n  reads   kernel 1\n  stores  2 arrays"),
            std::string::npos)
      << text;
  EXPECT_NE(text.find("reads   output 2 of kernel 2"), std::string::npos) << text;
}

TEST(PoclPrimitive, FillsEveryOutputOnADeviceAndAcrossASplit) {
  for (const RunOptions& options :
       {RunOptions{.devices = "opencl:0"},
        RunOptions{.devices = "cpu,opencl:0,opencl:1", .split = {20, 30, 50}}}) {
    Job job(options);
    const JobContext context(job);
    elements_divided = 0;
    expect_division(divided(arange(100'000), 7), 7);
    EXPECT_EQ(job.result().warnings, std::vector<std::string>());
    EXPECT_LT(elements_divided, 25'000);
  }
}

TEST(PoclPrimitive, WithoutADeviceBodyRunsOnTheCpuWhateverIsNamed) {
  Job job({.devices = "opencl:0"});
  const JobContext context(job);
  const Expr quotients = divided(arange(8).eval(), std::int64_t{1} << 40)[0];
  EXPECT_NE(explain(quotients, "none").find("runs on cpu: it has no code for devices"),
            std::string::npos);
  EXPECT_EQ(quotients(7).item(), 0);
  EXPECT_EQ(job.result().warnings, std::vector<std::string>());
}

}  // namespace

}  // namespace inspan::lazy
