// Arrays on a device that is small, odd or failing.

#include <gtest/gtest.h>

#include "array/plan/context.h"
#include "inspan/inspan.h"
#include "ops/conformance.h"
#include "schedule/engine.h"
#include "support/expect_error.h"
#include "support/scoped.h"
#include "support/tampered_device.h"

namespace inspan {
namespace {

class PoclArrays : public testing::Test {
 protected:
  void open() {
    engine_ = std::make_unique<Engine>(std::vector{tampered_driver(tampering_)},
                                       DiskCache(cache_.path()));
  }

  Result on_device(const std::function<void()>& work, const std::string& devices = "tampered:0") {
    if (engine_ == nullptr) open();
    Job job({.devices = devices, .profile = true}, {.engine = engine_.get()});
    const lazy::JobContext context(job);
    work();
    return job.result();
  }

  /// Expects the CPU's result, and gives the warnings.
  std::string warnings_of(const std::function<Expr()>& make) {
    const Array expected = make();
    const Result result = on_device([&] { EXPECT_TRUE(make().eval().identical_to(expected)); });
    std::string all;
    for (const std::string& warning : result.warnings) all += warning;
    return all;
  }

  static Expr numbers(std::int64_t count) {
    return (arange(count) * 7919 % 1000).astype(DType::float32).eval();
  }

  Tampering tampering_;
  TemporaryFolder cache_;
  std::unique_ptr<Engine> engine_;
};

TEST_F(PoclArrays, SurviveAFaultAtEachCallInTurn) {
  const Array input = numbers(5000);
  const auto make = [&] { return input - max(input); };
  EXPECT_EQ(warnings_of(make), "");
  for (const auto& [failure, stays] : {std::pair{ErrorCode::device_failure, true},
                                       {ErrorCode::device_failure, false},
                                       {ErrorCode::out_of_memory, false}}) {
    tampering_.failure = failure;
    tampering_.stays_broken = stays;
    bool was_lost = false;
    for (long call = 0;; ++call) {
      SCOPED_TRACE(call);
      open();
      tampering_.calls = 0;
      tampering_.failing_call = call;
      const std::string warnings = warnings_of(make);
      if (tampering_.calls <= call) break;
      was_lost = was_lost || warnings.find("done again on the CPU") != std::string::npos;
    }
    EXPECT_TRUE(was_lost || !stays);
  }
}

TEST_F(PoclArrays, SayWhenTheOnlyCopyIsLost) {
  const Expr held = numbers(100) * 2;
  on_device([&] { evaluate({held}); });
  tampering_.failing_call = tampering_.calls;
  tampering_.stays_broken = true;
  EXPECT_TRUE(fails(ErrorCode::device_failure, "could not be fetched from tampered:0",
                    [&] { on_device([&] { evaluate({held + 1}); }); }));
  engine_.reset();
  EXPECT_TRUE(
      fails(ErrorCode::device_failure, "could not be fetched", [&] { std::ignore = held.eval(); }));
}

TEST_F(PoclArrays, AreEvictedToMakeRoomAndOutliveTheirDevice) {
  tampering_.memory_bytes = 400000;  // Half of it holds five arrays, less the arguments.
  const Expr input = numbers(10000);
  std::vector<Expr> held;
  const Result result = on_device([&] {
    for (int factor = 0; factor < 12; ++factor) evaluate({held.emplace_back(input * factor)});
  });
  EXPECT_EQ(result.warnings, std::vector<std::string>());
  // The input went up once, and all but the last three results have come down.
  EXPECT_EQ(result.run.profile.value_or(Profile()).by_device().at(0).transfer_bytes, 10 * 40000);
  engine_.reset();
  for (std::size_t factor = 0; factor < held.size(); ++factor) {
    EXPECT_TRUE(held[factor].eval().identical_to(input * factor));
  }
}

TEST_F(PoclArrays, StreamThroughLittleMemory) {
  tampering_.memory_bytes = 200000;
  const Expr x = numbers(120000).reshape({600, 200});
  EXPECT_EQ(warnings_of([&] { return shift(x, 1, 0) + flip(x, 1); }), "");
  EXPECT_EQ(warnings_of([&] { return sort(x)(Slice{.step = 2}); }), "");
  EXPECT_EQ(warnings_of([&] { return cumsum(x[x > 500]); }), "");
  EXPECT_EQ(warnings_of([&] { return matmul(x, eye(200, DType::float32)(Slice(), Slice{0, 20})); }),
            "");
  EXPECT_TRUE(contains(warnings_of([&] { return sort(x, {}); }), "too little free memory"));
}

TEST_F(PoclArrays, LeaveFloat64ToTheCpuIfTheDeviceLacksIt) {
  tampering_.has_float64 = false;
  const Expr x = numbers(100);
  EXPECT_EQ(warnings_of([&] { return x * 2; }), "");
  EXPECT_TRUE(contains(warnings_of([&] { return sum(x * 2); }), "tampered:0 has no float64"));
}

TEST_F(PoclArrays, NoticeAMiscompiledKernel) {
  const Expr x = numbers(100);
  const auto warnings_with = [&](const char* from, const char* to,
                                 const std::function<Expr()>& make) {
    tampering_.miscompiled = from;
    tampering_.miscompiled_as = to;
    open();
    return warnings_of(make);
  };
  EXPECT_TRUE(contains(warnings_with("v0 * v1", "v0 * v1 * 1.0000001f", [&] { return x * 3; }),
                       "wrong answer"));
  EXPECT_TRUE(contains(warnings_with("sin(", "cos(", [&] { return sin(x); }), "wrong answer"));
  EXPECT_TRUE(contains(warnings_with("keys[left] <=", "keys[left] <", [&] { return argsort(x); }),
                       "wrong answer"));
}

TEST_F(PoclArrays, DoNotBlameADeviceForChaos) {
  Expr x = numbers(100);
  for (int step = 0; step < 25; ++step) x = 9 * sin(x);
  EXPECT_EQ(on_device([&] { evaluate({x}); }).warnings, std::vector<std::string>());
}

TEST_F(PoclArrays, ExplainWhatAutoExpects) {
  tampering_.is_automatic = true;
  std::string text;
  on_device([&] { text = explain(sum(exp(arange(10000000))), "none"); }, "auto");
  EXPECT_TRUE(contains(text, "runs on tampered:0"));
  EXPECT_TRUE(contains(text, "(guessed)"));
  EXPECT_EQ(tampering_.calls, 0);
}

using OclgrindArrays = PoclArrays;

// Oclgrind compiles quickly, and each size of group would be a new compilation for PoCL.
TEST_F(OclgrindArrays, ConformInGroupsOfAnySize) {
  tampering_.largest_group = 48;
  open();
  expect_conformance({.devices = "tampered:0"}, Samples::small, {.engine = engine_.get()});
}

}  // namespace
}  // namespace inspan
