// NVIDIA's libraries: our declarations against their headers, and our calls on their doubles.

#include <gtest/gtest.h>

#include <cublas_v2.h>
#include <cufft.h>
#include <cusolverDn.h>

#include <algorithm>

#include "array/plan/context.h"
#include "core/system/installation.h"
#include "core/text.h"
#include "device/cuda/library_apis.h"
#include "device/cuda/toolkit.h"
#include "device/cuda_double/control.h"
#include "inspan/inspan.h"
#include "schedule/engine.h"
#include "support/expect_error.h"
#include "support/scoped.h"
#include "support/signatures.h"

namespace inspan {
namespace {

using cuda_double::control;

TEST(CudaLibraryDeclarations, HaveNvidiasSignaturesAndConstants) {
#define CHECK_SIGNATURE(name, ...) \
  static_assert(is_declared_as<int(__VA_ARGS__)>(static_cast<decltype(&::name)>(nullptr)));
  INSPAN_CUBLAS_FUNCTIONS(CHECK_SIGNATURE)
  INSPAN_CUFFT_FUNCTIONS(CHECK_SIGNATURE)
  INSPAN_CUSOLVER_FUNCTIONS(CHECK_SIGNATURE)
  static_assert(CUBLAS_STATUS_SUCCESS == 0 && CUFFT_SUCCESS == 0 && CUSOLVER_STATUS_SUCCESS == 0);
  EXPECT_EQ(cuda::kBlasAsStored, CUBLAS_OP_N);
  EXPECT_EQ(cuda::kBlasTransposed, CUBLAS_OP_T);
  EXPECT_EQ(cuda::kBlasDefaultMath, CUBLAS_DEFAULT_MATH);
  EXPECT_EQ(cuda::kBlasLower, CUBLAS_FILL_MODE_LOWER);
  EXPECT_EQ(cuda::kSolverValuesOnly, CUSOLVER_EIG_MODE_NOVECTOR);
  EXPECT_EQ(cuda::kSolverVectorsToo, CUSOLVER_EIG_MODE_VECTOR);
  EXPECT_EQ(cuda::kFftOfFloats, CUFFT_C2C);
  EXPECT_EQ(cuda::kFftOfDoubles, CUFFT_Z2Z);
  EXPECT_EQ(cuda::kFftForward, CUFFT_FORWARD);
  EXPECT_EQ(cuda::kFftInverse, CUFFT_INVERSE);
}

TEST(CudaLibraryDeclarations, NameSymbolsOfTheFilesThatPipInstalls) {
  add_site_folder(NVIDIA_LIBRARIES "/../../..");
  const auto open = [](const char* stem, int lag) {
    return cuda::ToolkitLibrary{stem, "INSPAN_NO_SUCH_VARIABLE", stem, lag}.open(13).value();
  };
#define CHECK_SYMBOL(name, ...) EXPECT_NE(library.find(#name), nullptr) << #name;
  SharedLibrary library = open("cublas", 0);
  INSPAN_CUBLAS_FUNCTIONS(CHECK_SYMBOL)
  library = open("cufft", 1);
  INSPAN_CUFFT_FUNCTIONS(CHECK_SYMBOL)
  library = open("cusolver", 1);
  INSPAN_CUSOLVER_FUNCTIONS(CHECK_SYMBOL)
}

class CudaLibraries : public testing::Test {
 protected:
  CudaLibraries() {
    control() = {};
    control().keeps_intervals = true;
  }
  void TearDown() override {
    engine_.reset();
    EXPECT_EQ(control().violations, std::vector<std::string>());
    EXPECT_EQ(cuda_double::live_objects(), 0);
    control() = {};
  }

  /// Expects about the CPU's result, and gives the warnings.
  std::string run(const std::function<Expr()>& make,
                  const RunOptions& options = {.devices = "cuda:0"}) {
    const Array expected = make();
    Array given;
    Job job(options, {.engine = engine_.get()});
    control().intervals.clear();
    {
      const lazy::JobContext context(job);
      given = make().eval();
    }
    const double error = expected.dtype() == DType::float32 ? 1e-6 : 1e-11;
    EXPECT_LE(max(abs(Expr(given) - expected)).item(), error * max(abs(Expr(expected))).item());
    return join(job.result().warnings, "; ");
  }

  static bool ran(std::string_view name) {
    return std::ranges::count(control().intervals, name, &cuda_double::Interval::name) > 0;
  }

  static Expr numbers(const Shape& shape, DType dtype) {
    return Random(shape.back()).uniform(-1, 1, shape).astype(dtype).eval();
  }

  ScopedVariable driver_{"INSPAN_CUDA_LIBRARY", CUDA_DOUBLE};
  ScopedVariable compiler_{"INSPAN_NVRTC_LIBRARY", NVRTC_DOUBLE};
  ScopedVariable blas_{"INSPAN_CUBLAS_LIBRARY", CUDA_DOUBLE};
  ScopedVariable fourier_{"INSPAN_CUFFT_LIBRARY", CUDA_DOUBLE};
  ScopedVariable solver_{"INSPAN_CUSOLVER_LIBRARY", CUDA_DOUBLE};
  std::unique_ptr<Engine> engine_ = std::make_unique<Engine>(system_drivers(), DiskCache({}));
};

TEST_F(CudaLibraries, MultiplyMatricesStoredEitherWayAndCutAnywhere) {
  const RunOptions split{.devices = "cpu,cuda:0", .split = {15, 85}};
  for (const DType dtype : {DType::float32, DType::float64}) {
    const Expr a = numbers({4, 13, 9}, dtype);
    const Expr b = numbers({4, 9, 11}, dtype);
    for (const auto& make : std::vector<std::function<Expr()>>{
             [&] { return matmul(a, b); },
             [&] { return matmul(swapaxes(b, 1, 2), swapaxes(a, 1, 2)); },
             [&] { return matmul(a, Expr(b(0).eval())); }}) {
      EXPECT_EQ(run(make), "");
      EXPECT_EQ(run(make, split), "");
      EXPECT_TRUE(ran("gemm") && !ran("matmul"));
    }
  }
}

TEST_F(CudaLibraries, Transform) {
  for (const DType dtype : {DType::float32, DType::float64}) {
    const Expr x = numbers({3, 34}, dtype);
    EXPECT_EQ(run([&] { return fft(x); }), "");
    EXPECT_EQ(run([&] { return ifft(x, x * x); }, {.devices = "cpu,cuda:0", .split = {34, 66}}),
              "");
    EXPECT_TRUE(ran("fft") && !ran("fft_by_eight"));
  }
}

TEST_F(CudaLibraries, SolveLargeSystemsAndNoticeASingularOne) {
  const Expr a = numbers({2, 170, 170}, DType::float64);
  const Expr b = numbers({170, 3}, DType::float64);
  EXPECT_EQ(run([&] { return solve(a, b); }), "");
  EXPECT_EQ(run([&] { return solve(a, b); }), "");
  EXPECT_TRUE(ran("getrs") && !ran("solve_steps"));
  const Array singular = a * arange(2).reshape({2, 1, 1});
  Job job({.devices = "cuda:0"}, {.engine = engine_.get()});
  const lazy::JobContext context(job);
  EXPECT_TRUE(fails(ErrorCode::invalid_argument, "at place 0 of the batch is singular",
                    [&] { solve(singular, b); }));
}

TEST_F(CudaLibraries, DecomposeSquareMatrices) {
  const Expr a = numbers({2, 128, 128}, DType::float64);
  const Expr positive = (matmul(a, swapaxes(a, 1, 2)) + eye(128)).eval();
  const auto rebuilt = [&] {
    const auto [values, vectors] = eigh(positive);
    return matmul(vectors * values.reshape({2, 1, 128}), swapaxes(vectors, 1, 2));
  };
  for (const auto& [routine, make] : std::vector<std::pair<std::string, std::function<Expr()>>>{
           {"potrf", [&] { return cholesky(positive); }},
           {"getrf", [&] { return slogdet(a).first * slogdet(a).second; }},
           {"getrf", [&] { return det(a * arange(2).reshape({2, 1, 1})); }},
           {"syev", [&] { return eigvalsh(a); }},
           {"syev", rebuilt}}) {
    EXPECT_EQ(run(make), "");
    EXPECT_EQ(run(make, {.devices = "cpu,cuda:0", .split = {50, 50}}), "");
    EXPECT_TRUE(ran(routine)) << routine;
  }
}

TEST_F(CudaLibraries, DecomposeTallAndWideMatrices) {
  for (const Shape& shape : {Shape{2, 420, 40}, Shape{2, 40, 420}}) {
    const Expr a = numbers(shape, DType::float64);
    EXPECT_EQ(run([&] { return svdvals(a); }), "");
    for (const bool is_whole : {false, true}) {
      EXPECT_EQ(run([&] { return qr(a, is_whole).first; }), "");
      EXPECT_EQ(run([&] { return qr(a, is_whole).second; }), "");
      EXPECT_TRUE(ran("orgqr"));
      const auto rebuilt = [&] {
        const auto [u, s, vh] = svd(a, is_whole);
        return matmul(u(Ellipsis{}, Slice{0, 40}) * s.reshape({2, 1, 40}),
                      vh(Slice{}, Slice{0, 40}));
      };
      EXPECT_EQ(run(rebuilt), "");
      EXPECT_TRUE(ran("gesvd"));
    }
  }
}

TEST_F(CudaLibraries, RefuseMatricesThatHaveNoDecomposition) {
  const Array unit = eye(128) * (1 - 2 * arange(2)).reshape({2, 1, 1});
  Job job({.devices = "cuda:0"}, {.engine = engine_.get()});
  const lazy::JobContext context(job);
  EXPECT_TRUE(fails(ErrorCode::invalid_argument, "at place 1 of the batch is not positive definite",
                    [&] { cholesky(unit); }));
  EXPECT_TRUE(fails(ErrorCode::invalid_argument, "holds NaN", [&] { svdvals(sqrt(Expr(unit))); }));
}

TEST_F(CudaLibraries, LeaveDecompositionsToTheCpuWithoutTheSolver) {
  const ScopedVariable unwanted("INSPAN_CUSOLVER_LIBRARY", "none");
  const Expr a = numbers({128, 128}, DType::float64);
  EXPECT_EQ(run([&] { return svdvals(a); }),
            "cuda:0 has no library for decompositions; that work was done on the CPU");
}

TEST_F(CudaLibraries, GiveWayToOurKernelIfTheyRoundToTf32) {
  control().forces_tf32 = true;
  const Expr a = numbers({20, 20}, DType::float32);
  EXPECT_TRUE(contains(run([&] { return matmul(a, a); }), "cuBLAS gave a wrong answer"));
  EXPECT_EQ(run([&] { return matmul(a, a); }), "");
  EXPECT_TRUE(ran("matmul") && !ran("gemm"));
}

TEST_F(CudaLibraries, AreMissedOnlyIfTheyWereNamed) {
  const Expr a = numbers({20, 20}, DType::float32);
  const ScopedVariable unwanted("INSPAN_CUFFT_LIBRARY", "none");
  const ScopedVariable missing("INSPAN_CUBLAS_LIBRARY", "libcublas.so.0");
  EXPECT_EQ(run([&] { return fft(a); }), "");
  EXPECT_TRUE(contains(run([&] { return matmul(a, a); }), "libcublas.so.0 is not installed"));
  EXPECT_TRUE(ran("matmul"));
}

}  // namespace
}  // namespace inspan
