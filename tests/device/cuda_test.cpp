#include "array/plan/context.h"
#include "core/text.h"
#include "device/cuda/nvrtc.h"
#include "device/cuda_double/control.h"
#include "device/cuda_double/cubin.h"
#include "inspan/inspan.h"
#include "ops/catalog.h"
#include "ops/conformance.h"
#include "ops/hough/voting/vote_task.h"
#include "ops/kernel/user_kernel.h"
#include "schedule/engine.h"
#include "support/comes_true.h"
#include "support/expect_error.h"
#include "support/scoped.h"

namespace inspan {
namespace {

using cuda_double::control;

TEST(CudaCompiler, CompilesEveryKernelForTuringAndHopper) {
  const cuda::Nvrtc nvrtc(13);
  for (const Operation* operation : operations()) {
    for (const KernelSource& kernel : operation->kernels) {
      for (const int architecture : {75, 90}) {
        const auto cubin = cuda_double::read_cubin(nvrtc.compile(kernel, architecture).data())
                               .value_or(cuda_double::Cubin());
        EXPECT_EQ(cubin.architecture, architecture);
        EXPECT_FALSE(cubin.kernels.empty());
      }
    }
  }
}

TEST(CudaCompiler, GivesACardOfTheFuturePtxThatRoundsEachStep) {
  const std::string ptx = cuda::Nvrtc(13).compile(vote_kernel(), 990);
  // Only an operation with a rounding mode is safe from being fused by the driver.
  for (const char* instruction : {"mul.rn.f32", "add.rn.f32", "cvt.rni.s32.f32"}) {
    EXPECT_TRUE(contains(ptx, instruction));
  }
  EXPECT_FALSE(contains(ptx, "fma."));
}

TEST(CudaCompiler, ReportsAnErrorWithTheSourcesOwnLine) {
  EXPECT_TRUE(fails(ErrorCode::device_failure, "broken(2)", [] {
    std::ignore = cuda::Nvrtc(13).compile({"broken", "\nKERNEL k() { nonsense; }"}, 90);
  }));
}

class CudaDriver : public testing::Test {
 protected:
  void SetUp() override { control() = {}; }
  void TearDown() override { expect_clean(); }

  static void expect_clean() {
    EXPECT_EQ(control().violations, std::vector<std::string>());
    EXPECT_EQ(cuda_double::live_objects(), 0);
    EXPECT_EQ(cuda_double::context_depth(), 0);
  }

  TemporaryFolder cache_;
  ScopedVariable library_{"INSPAN_CUDA_LIBRARY", CUDA_DOUBLE};
  ScopedVariable compiler_{"INSPAN_NVRTC_LIBRARY", NVRTC_DOUBLE};
  ScopedVariable cache_folder_{"INSPAN_CACHE_DIR", cache_.path()};
};

TEST_F(CudaDriver, ListsCardsWithoutOpeningAContext) {
  control().architectures = {52, 90};
  Engine engine;
  const DeviceList list = engine.list();
  ASSERT_EQ(list.devices.size(), 2);
  EXPECT_EQ(list.devices[1].id, "cuda:1");
  EXPECT_EQ(list.devices[1].pci_address, "0000:66:00");
  EXPECT_EQ(list.devices[1].uuid, "a1a1a1a1-a1a1-a1a1-a1a1-a1a1a1a1a1a1");
  EXPECT_EQ(list.devices[1].memory_bytes, std::size_t{16} << 30);
  EXPECT_TRUE(list.devices[1].automatic);
  EXPECT_TRUE(contains(list.drivers[0].problem, "cuda:0 is left out: NVRTC 13.0 cannot compile"));
  EXPECT_EQ(cuda_double::live_objects(), 0);
}

TEST_F(CudaDriver, RunsAUsersKernelInCudaCOrTheDialect) {
  const std::string signature = "x: float32[n], a: float64, b: uint8 = 1 -> y: float32[n]";
  const std::vector<float> x(700, 3);
  Engine engine;
  for (const char* source :
       {"__global__ void f(int n, unsigned char b, double a, const float* __restrict__ x, float "
        "y[]) {\n"
        "  int i = blockIdx.x * blockDim.x + threadIdx.x; if (i < n) y[i] = a * x[i] + i + b; }",
        "KERNEL f(GLOBAL float* y, GLOBAL const float* x, double a, u8 b) {\n"
        "  u32 i = GROUP_ID * GROUP_SIZE + LOCAL_ID; y[i] = a * x[i] + i + b; }"}) {
    const UserKernel kernel({signature, source});
    Job job({}, {.engine = &engine});
    const Values outputs =
        kernel.operation().run({{"x", Array::borrow(x, {700})}, {"a", 0.5}}, job);
    const std::span<const float> y = std::get<Array>(outputs.at("y")).values<float>();
    for (std::size_t at = 0; at < x.size(); ++at) ASSERT_EQ(y[at], static_cast<float>(at) + 2.5F);
    EXPECT_EQ(job.result().run.devices.at(0).id, "cuda:0");
  }
  const UserKernel broken({signature, "\n\n__global__ void f(float* y) {\n nonsense; }"});
  Job job({}, {.engine = &engine});
  EXPECT_TRUE(fails(ErrorCode::bad_input, "f(4)", [&] { broken.check(job); }));
}

TEST_F(CudaDriver, SaysWhyItGaveNoDevice) {
  for (const auto& [status, cause] :
       {std::pair{34, "stub"}, {100, "sees no card"}, {803, "(803) while starting"}}) {
    control().init_status = status;
    EXPECT_TRUE(fails(ErrorCode::unknown_device, cause, [] { Engine().find("cuda:0"); }));
  }
  control().init_status = 0;
  const ScopedVariable no_compiler("INSPAN_NVRTC_LIBRARY", "libnvrtc.so.0");
  EXPECT_TRUE(fails(ErrorCode::unknown_device, "libnvrtc.so.0 is not installed",
                    [] { Engine().find("cuda:0"); }));
}

TEST_F(CudaDriver, ConformsAloneSplitAndFromTheCache) {
  for (const int max_threads : {1024, 32}) {
    control().max_threads = max_threads;
    Engine engine;
    expect_conformance({.devices = "cuda:0"}, Samples::small, {.engine = &engine});
    if (max_threads > 32) continue;  // Small groups are quicker here.
    expect_conformance({.devices = "cuda:1,cpu,cuda:0"}, Samples::small, {.engine = &engine});
    expect_conformance({.devices = "cpu,cuda:0,cuda:1", .split = {30, 30, 40}}, Samples::small,
                       {.engine = &engine});
  }
}

// With INSPAN_ALL_FAULTS each call of each operation fails in turn; otherwise about 15 of each.
TEST_F(CudaDriver, SurvivesAFaultAtEachCallInTurn) {
  for (const Operation* operation : operations()) {
    const std::vector<Sample> samples = operation->samples();
    const auto sample = std::ranges::find_if(samples, &Sample::is_small);
    if (sample == samples.end() || sample->is_cpu_only) continue;
    SCOPED_TRACE(operation->name);
    Job on_cpu({.devices = "cpu"});
    const Values expected = operation->run(sample->arguments, on_cpu);
    const auto run_with_fault = [&](long call, int failure, bool is_late = false) {
      Engine engine;
      engine.find("cuda:0");
      control() = {};
      control().failing_call = call;
      control().failure = failure;
      control().fails_late = is_late;
      control().max_threads = 32;
      Job job({.devices = "cuda:0"}, {.engine = &engine});
      EXPECT_TRUE(agree(*sample, operation->run(sample->arguments, job), expected));
      control().failing_call = -1;
      EXPECT_TRUE(comes_true([&] { return engine.list().devices.at(1).holders.empty(); }));
      return job.result().warnings;
    };
    run_with_fault(-1, 0);  // Fills the cache, so that each run below makes the same calls.
    run_with_fault(-1, 0);
    const long calls = control().calls;
    ASSERT_GT(calls, 10);
    const long step = environment("INSPAN_ALL_FAULTS") ? 1 : (calls / 15) | 1;
    for (long call = 0; call < calls; call += step) {
      SCOPED_TRACE(call);
      for (const std::string& warning : run_with_fault(call, 700, call / step % 2 == 1)) {
        EXPECT_TRUE(contains(warning, "CUDA_ERROR_ILLEGAL_ADDRESS (700)") ||
                    contains(warning, "done again on the CPU"));
      }
      expect_clean();
      run_with_fault(call, 2);
      expect_clean();
    }
  }
}

TEST_F(CudaDriver, ComesBackToACardThatAnotherProgramHadToItself) {
  Engine engine;
  engine.find("cuda:0");
  const auto sum_there = [&] {
    Job job({.devices = "cuda:0"}, {.engine = &engine});
    const lazy::JobContext context(job);
    EXPECT_EQ(sum(arange(100)).item<std::int64_t>(), 4950);
    return job.result();
  };
  control().failing_call = control().calls;
  control().failure = 46;
  EXPECT_TRUE(contains(sum_there().warnings.at(0), "could not be used"));
  EXPECT_EQ(sum_there().run.devices.at(0).id, "cuda:0");
}

TEST_F(CudaDriver, SurvivesAFaultWhileListing) {
  std::ignore = Engine().list();
  for (long call = control().calls; call-- > 0;) {
    control().calls = 0;
    control().failing_call = call;
    EXPECT_TRUE(contains(Engine().list().drivers[0].problem, "(700)")) << call;
  }
}

TEST_F(CudaDriver, TheDoubleNoticesWrongArguments) {
  Engine engine;
  Device& device = engine.find("cuda:0").device();
  const auto program = device.compile(vote_kernel());
  const auto own = device.allocate(64);
  const auto foreign = engine.find("cuda:1").device().allocate(64);
  const auto violation_of = [&](std::vector<KernelArgument> arguments) {
    EXPECT_THROW(device.open_queue()->launch(
                     *program, {.kernel = "hough_vote", .arguments = std::move(arguments)}),
                 Error);
    return std::exchange(control().violations, {}).at(0);
  };
  EXPECT_TRUE(contains(violation_of({*own, *own, *own, 1U, 1U, 1U, 1UL}),
                       "size is not the compiled kernel's"));
  EXPECT_TRUE(
      contains(violation_of({*own, *foreign, *own, 1U, 1U, 1U, 1U}), "not of the current context"));
}

}  // namespace
}  // namespace inspan
