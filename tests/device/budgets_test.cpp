// What warm work may ask of a driver.

#include <gtest/gtest.h>

#include <algorithm>
#include <atomic>
#include <set>
#include <thread>

#include "array/plan/context.h"
#include "device/cuda_double/control.h"
#include "image/synthetic.h"
#include "inspan/inspan.h"
#include "ops/catalog.h"
#include "schedule/engine.h"
#include "support/comes_true.h"
#include "support/scoped.h"
#include "support/tampered_device.h"

namespace inspan {
namespace {

Expr smoothed(const Expr& u) {
  return 0.25 * (shift(u, 1, 0) + shift(u, -1, 0) + shift(u, 1, 1) + shift(u, -1, 1));
}

class Budgets : public testing::TestWithParam<const char*> {
 protected:
  Budgets() {
    cuda_double::control() = {};
    tampering_.driver = GetParam();
    tampering_.counts_waits = true;
  }
  void TearDown() override {
    EXPECT_EQ(cuda_double::control().violations, std::vector<std::string>());
  }

  void on_device(const std::function<void(Job&)>& work) {
    Job job({.devices = "tampered:0"}, {.engine = &engine_});
    const lazy::JobContext context(job);
    work(job);
    EXPECT_EQ(job.result().warnings, std::vector<std::string>());
  }

  /// Of the third run.
  DriverCounts counts_of(const std::function<void(Job&)>& work) {
    on_device(work);
    on_device(work);
    tampering_.counts = {};
    on_device(work);
    return tampering_.counts;
  }

  static Array grid(std::size_t side) {
    return (arange(side * side) * 7919 % 1000)
        .astype(DType::float32)
        .reshape({static_cast<std::int64_t>(side), -1})
        .eval();
  }

  ScopedVariable library_{"INSPAN_CUDA_LIBRARY", CUDA_DOUBLE};
  ScopedVariable compiler_{"INSPAN_NVRTC_LIBRARY", NVRTC_DOUBLE};
  Tampering tampering_;
  Engine engine_{{tampered_driver(tampering_)}, DiskCache({})};
};

TEST_P(Budgets, OfAHundredStencilSteps) {
  const Array start = grid(48);
  for (const bool evaluates_each : {true, false}) {
    const auto loop = [&] {
      Expr u = start;
      for (int step = 0; step < 100; ++step) {
        u = smoothed(u);
        if (evaluates_each) evaluate({u});
      }
      return u.eval();
    };
    const Array expected = loop();
    const DriverCounts counts =
        counts_of([&](Job& /*job*/) { EXPECT_TRUE(loop().identical_to(expected)); });
    EXPECT_EQ(counts.uploads, 1);
    EXPECT_EQ(counts.downloads, 1);
    EXPECT_LE(counts.waits, 3);
    EXPECT_GE(counts.waits, 1);
    EXPECT_EQ(counts.allocations + counts.compiles, 0);
  }
}

/// As examples/arrays/conjugate_gradient.py has it, which test_examples.py counts on PoCL.
Array conjugate_gradients(const Expr& right_side, const std::function<void(int)>& after_step) {
  Expr u = zeros(right_side.shape());
  Expr residual = right_side;
  Expr direction = right_side;
  Expr error = sum(square(residual));
  for (int steps = 0; (error > 0).item<bool>() && steps < 24; ++steps) {
    after_step(steps);
    Expr neighbours = 0;
    for (const int by : {-1, 1}) {
      for (const int axis : {0, 1})
        neighbours = neighbours + shift(direction, by, axis, Edge::constant);
    }
    const Expr pushed = 4 * direction - neighbours;
    const Expr step = error / sum(direction * pushed);
    u = u + step * direction;
    residual = residual - step * pushed;
    const Expr before = std::exchange(error, sum(square(residual)));
    direction = residual + error / before * direction;
  }
  return u.eval();
}

TEST_P(Budgets, OfAStepOfConjugateGradients) {
  const Array load = Expr(grid(127)).astype(DType::float64);
  const Array expected = conjugate_gradients(load, [](int /*steps*/) {});
  const auto check = [&](int steps) {
    const DriverCounts counts = std::exchange(tampering_.counts, {});
    if (steps <= 3) return;
    EXPECT_LE(counts.launches, 5);
    EXPECT_EQ(counts.waits, 1);
    EXPECT_EQ(counts.compiles + counts.uploads, 0);
  };
  on_device(
      [&](Job& /*job*/) { EXPECT_TRUE(conjugate_gradients(load, check).identical_to(expected)); });
}

TEST_P(Budgets, OfAFrameOfDetect) {
  std::uint32_t seed = 0;
  const DriverCounts counts = counts_of([&](Job& job) {
    find_operation("detect").run({{"image", patchwork({96, 64}, ++seed)}}, job);
  });
  EXPECT_EQ(counts.uploads, 1);
  EXPECT_LE(counts.bytes_up, 96 * 64);
  EXPECT_LE(counts.waits, 2);
  EXPECT_EQ(counts.allocations, 0);
}

TEST_P(Budgets, OfHoughOnAPhotograph) {
  const DriverCounts counts = counts_of([&](Job& job) {
    EXPECT_EQ(
        std::get<std::string>(
            find_operation("hough").run({{"image", patchwork({200, 150, 3}, 1)}}, job).at("edges")),
        "canny");
  });
  EXPECT_EQ(counts.uploads, 1);
  EXPECT_EQ(counts.bytes_up, 200 * 150 * 3);
  EXPECT_LE(counts.waits, 3);
  EXPECT_EQ(counts.allocations, 0);
}

TEST_P(Budgets, OfOperationsOnAnImageThatLiesOnTheDevice) {
  const Array image = patchwork({96, 64, 3}, 1);
  for (const char* name : {"hough", "detect", "edges"}) {
    SCOPED_TRACE(name);
    Job on_cpu({.devices = "cpu"});
    const Values expected = find_operation(name).run({{"image", image}}, on_cpu);
    const Expr lying = Expr(image) * 1;
    on_device([&](Job& /*job*/) { evaluate({lying}); });
    const DriverCounts counts = counts_of([&](Job& job) {
      EXPECT_TRUE(agree({}, find_operation(name).run({{"image", Array(lying)}}, job), expected));
    });
    EXPECT_EQ(counts.uploads, 0);
    EXPECT_EQ(storage_of(lying)->residency(), Residency::device);
  }
}

TEST_P(Budgets, OfStagesInARowOnAnArrayThatLiesOnTheDevice) {
  const Expr image = Expr(patchwork({64, 48, 3}, 1)) / 2;
  const Expr lying = image.astype(DType::uint8);
  on_device([&](Job& /*job*/) { evaluate({lying}); });
  const DriverCounts counts = counts_of([&](Job& job) {
    find_operation("threshold").run({{"image", Array(lying)}, {"level", std::int64_t{60}}}, job);
  });
  EXPECT_EQ(counts.launches, 2);
  EXPECT_EQ(counts.uploads, 0);
  EXPECT_EQ(counts.downloads, 1);
  EXPECT_EQ(storage_of(lying)->residency(), Residency::device);
}

class PoclCopies : public testing::Test {
 protected:
  PoclCopies() { tampering_.has_own_memory = true; }

  void expect_nothing_sent_again(const Operation& operation, const Sample& sample) {
    constexpr std::size_t kFewNumbers = 32;  // Bytes. So few may be the same by chance.
    SCOPED_TRACE(operation.name + ", " + sample.name);
    const auto run = [&] {
      Job job({.devices = "tampered:0"}, {.engine = &engine_});
      operation.run(sample.arguments, job);
    };
    run();  // With the kernels' own checks.
    std::set<std::vector<std::byte>> copied;
    tampering_.on_copy = [&](std::span<const std::byte> bytes, bool is_upload) {
      const bool is_new = copied.emplace(bytes.begin(), bytes.end()).second;
      EXPECT_TRUE(is_new || !is_upload || bytes.size() <= kFewNumbers) << bytes.size() << " bytes";
    };
    run();
    tampering_.on_copy = nullptr;
    EXPECT_FALSE(copied.empty());
  }

  Tampering tampering_;
  Engine engine_{{tampered_driver(tampering_)}, DiskCache({})};
};

TEST_F(PoclCopies, NoOperationSendsADeviceWhatItHasHad) {
  for (const Operation* operation : operations()) {
    for (const Sample& sample : operation->samples()) {
      if (!sample.is_cpu_only) expect_nothing_sent_again(*operation, sample);
    }
  }
}

TEST_F(PoclCopies, TheHeightsOfATrendGoUpOnceForAllItsPasses) {
  const Operation& trend = find_operation("trend");
  for (const char* option : {"robust", "cross_validate"}) {
    for (Sample sample : trend.samples()) {
      if (!sample.is_small) continue;
      sample.name += std::string(", ") + option;
      sample.arguments[option] = true;
      expect_nothing_sent_again(trend, sample);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Pocl, Budgets, testing::Values("opencl"));
INSTANTIATE_TEST_SUITE_P(Cuda, Budgets, testing::Values("cuda"));

/// By the double's clock.
class CudaOverlap : public testing::Test {
 protected:
  CudaOverlap() {
    cuda_double::control() = {};
    cuda_double::control().only_times = true;
  }
  ~CudaOverlap() override { cuda_double::control() = {}; }

  static bool overlap(std::string_view one, std::string_view other) {
    const auto& all = cuda_double::control().intervals;
    return std::ranges::any_of(all, [&](const cuda_double::Interval& first) {
      return first.name == one &&
             std::ranges::any_of(all, [&](const cuda_double::Interval& second) {
               return second.name == other && first.begin < second.end && second.begin < first.end;
             });
    });
  }

  ScopedVariable library_{"INSPAN_CUDA_LIBRARY", CUDA_DOUBLE};
  ScopedVariable compiler_{"INSPAN_NVRTC_LIBRARY", NVRTC_DOUBLE};
  Engine engine_{system_drivers(), DiskCache({})};
};

TEST_F(CudaOverlap, OfAFramesUploadWithTheLastOnesKernels) {
  const auto detect_in_frame = [&] {
    Job job({.devices = "cuda:0", .threads = 1}, {.engine = &engine_});
    find_operation("detect").run({{"image", patchwork({64, 48}, 1)}}, job);
  };
  detect_in_frame();
  std::atomic<bool> is_running{false};
  cuda_double::control().keeps_intervals = true;
  cuda_double::control().describe_work = [&](const std::string& kernel, const auto& /*arguments*/,
                                             cuda_double::ThreadWork& work) {
    if (kernel == "detect_stages" && !is_running.exchange(true))
      work.instructions = 6e8;  // Two seconds.
  };
  std::thread other_worker(detect_in_frame);
  EXPECT_TRUE(comes_true([&] { return is_running.load(); }));
  detect_in_frame();
  other_worker.join();
  EXPECT_TRUE(overlap("upload", "detect_stages"));
}

TEST_F(CudaOverlap, OfAMapsUploadsWithItsDownloads) {
  const Array x = arange(6000000).eval();
  const auto negate = [&] {
    Job job({.devices = "cuda:0"}, {.engine = &engine_});
    const lazy::JobContext context(job);
    std::ignore = (-Expr(x)).eval();
  };
  negate();
  cuda_double::control().keeps_intervals = true;
  cuda_double::control().card.link_bytes_per_second = 0.2e9;
  negate();
  EXPECT_TRUE(overlap("upload", "download"));
  EXPECT_TRUE(overlap("upload", "map"));
}

}  // namespace
}  // namespace inspan
