// cuBLAS and cuFFT as their manuals describe them, in plain loops. Matrices are by
// columns.

#include <cublas_v2.h>
#include <cufft.h>

#include <algorithm>
#include <cmath>
#include <complex>
#include <map>
#include <numbers>

#include "device/cuda_double/control.h"
#include "device/cuda_double/library_calls.h"

struct cublasContext {
  cudaStream_t stream = nullptr;
  cublasMath_t math = CUBLAS_TF32_TENSOR_OP_MATH;  // So that it must be set.
};

namespace cuda_double {
namespace {

template <class T>
struct Factor {
  const T* first;
  cublasOperation_t way;
  long long pitch;
  long long stride;
  int rows;  // Once it is transposed.
  int columns;

  [[nodiscard]] bool fits() const { return pitch >= (way == CUBLAS_OP_N ? rows : columns); }
  [[nodiscard]] const T& at(int batch, int row, int column) const {
    return first[batch * stride +
                 (way == CUBLAS_OP_N ? row + column * pitch : column + row * pitch)];
  }
  [[nodiscard]] Extent extent(int batches) const {
    return elements_at(first, &at(batches - 1, rows - 1, columns - 1) - first + 1);
  }
};

template <class T>
cublasStatus_t gemm(cublasHandle_t handle, Factor<T> a, Factor<T> b, Factor<T> c, T alpha, T beta,
                    int batches) {
  if (!a.fits() || !b.fits() || !c.fits() || beta != 0) return CUBLAS_STATUS_INVALID_VALUE;
  const bool is_rough =
      sizeof(T) == 4 && (handle->math != CUBLAS_DEFAULT_MATH || control().forces_tf32);
  const auto rounded = [is_rough](T value) {
    int exponent = 0;
    const T digits = std::frexp(value, &exponent);
    return is_rough ? std::ldexp(std::round(digits * 2048), exponent - 11) : value;
  };
  const auto multiply = [=] {
    for (int at = 0; at < batches * c.rows * c.columns; ++at) {
      const int batch = at / c.rows / c.columns;
      const int row = at % c.rows;
      const int column = at / c.rows % c.columns;
      T sum = 0;
      for (int k = 0; k < a.columns; ++k)
        sum += rounded(a.at(batch, row, k)) * rounded(b.at(batch, k, column));
      const_cast<T&>(c.at(batch, row, column)) = alpha * sum;
    }
  };
  return enqueue_library_call("gemm", handle->stream,
                              {a.extent(batches), b.extent(batches), c.extent(batches)}, multiply)
             ? CUBLAS_STATUS_SUCCESS
             : CUBLAS_STATUS_EXECUTION_FAILED;
}

struct FourierPlan {
  static constexpr std::size_t kWorkBytes = 1000;

  bool allocates = true;
  cufftType type = CUFFT_R2C;
  long long length = 0;
  long long rows = 0;
  void* work = nullptr;
  cudaStream_t stream = nullptr;
};

std::map<cufftHandle, FourierPlan> plans;

template <class Pair>
cufftResult transform(cufftHandle handle, cufftType type, Pair* from, Pair* to, int sign) {
  const FourierPlan plan = plans.at(handle);
  if (plan.type != type || plan.allocates) return CUFFT_INVALID_PLAN;
  const auto work = [=] {
    for (long long first = 0; first < plan.rows * plan.length; first += plan.length) {
      const std::vector<Pair> row(from + first, from + first + plan.length);
      for (long long k = 0; k < plan.length; ++k) {
        std::complex<double> sum;
        for (long long j = 0; j < plan.length; ++j) {
          const Pair term = row[static_cast<std::size_t>(j)];
          const double turns =
              static_cast<double>(j * k % plan.length) / static_cast<double>(plan.length);
          sum += std::complex<double>(term.x, term.y) *
                 std::polar(1.0, sign * 2 * std::numbers::pi * turns);
        }
        using Real = decltype(Pair::x);
        to[first + k] = {static_cast<Real>(sum.real()), static_cast<Real>(sum.imag())};
      }
    }
  };
  const std::vector<Extent> extents = {elements_at(from, plan.rows * plan.length),
                                       elements_at(to, plan.rows * plan.length),
                                       {plan.work, FourierPlan::kWorkBytes}};
  return enqueue_library_call("fft", plan.stream, extents, work) ? CUFFT_SUCCESS
                                                                 : CUFFT_EXEC_FAILED;
}

}  // namespace
}  // namespace cuda_double

using namespace cuda_double;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

cublasStatus_t cublasCreate(cublasHandle_t* handle) {
  if (!count_handle(__func__, 1)) return CUBLAS_STATUS_NOT_INITIALIZED;
  *handle = new cublasContext;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  count_handle(__func__, -1);
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t math) {
  handle->math = math;
  return CUBLAS_STATUS_SUCCESS;
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define DEFINE_GEMM(name, T)                                                                      \
  cublasStatus_t name(cublasHandle_t handle, cublasOperation_t a_way, cublasOperation_t b_way,    \
                      int m, int n, int k, const T* alpha, const T* a, int lda,                   \
                      long long a_stride, const T* b, int ldb, long long b_stride, const T* beta, \
                      T* c, int ldc, long long c_stride, int batches) {                           \
    return gemm<T>(handle, {a, a_way, lda, a_stride, m, k}, {b, b_way, ldb, b_stride, k, n},      \
                   {c, CUBLAS_OP_N, ldc, c_stride, m, n}, *alpha, *beta, batches);                \
  }
// NOLINTEND(bugprone-macro-parentheses)
DEFINE_GEMM(cublasSgemmStridedBatched, float)
DEFINE_GEMM(cublasDgemmStridedBatched, double)

cufftResult cufftCreate(cufftHandle* handle) {
  if (!count_handle(__func__, 1)) return CUFFT_SETUP_FAILED;
  *handle = plans.empty() ? 1 : plans.rbegin()->first + 1;
  plans[*handle] = {};
  return CUFFT_SUCCESS;
}

cufftResult cufftDestroy(cufftHandle handle) {
  count_handle(__func__, -1);
  plans.erase(handle);
  return CUFFT_SUCCESS;
}

cufftResult cufftSetAutoAllocation(cufftHandle handle, int allocates) {
  plans.at(handle).allocates = allocates != 0;
  return CUFFT_SUCCESS;
}

cufftResult cufftMakePlanMany64(cufftHandle handle, int rank, long long* lengths,
                                long long* in_layout, long long /*stride*/, long long /*distance*/,
                                long long* out_layout, long long /*stride*/, long long /*distance*/,
                                cufftType type, long long batch, std::size_t* work_bytes) {
  if (rank != 1 || in_layout != nullptr || out_layout != nullptr) return CUFFT_NOT_SUPPORTED;
  plans.at(handle) = {plans.at(handle).allocates, type, *lengths, batch};
  *work_bytes = FourierPlan::kWorkBytes;
  return CUFFT_SUCCESS;
}

cufftResult cufftSetWorkArea(cufftHandle handle, void* work) {
  plans.at(handle).work = work;
  return CUFFT_SUCCESS;
}

cufftResult cufftSetStream(cufftHandle handle, cudaStream_t stream) {
  plans.at(handle).stream = stream;
  return CUFFT_SUCCESS;
}

cufftResult cufftExecC2C(cufftHandle handle, cufftComplex* from, cufftComplex* to, int sign) {
  return transform(handle, CUFFT_C2C, from, to, sign);
}

cufftResult cufftExecZ2Z(cufftHandle handle, cufftDoubleComplex* from, cufftDoubleComplex* to,
                         int sign) {
  return transform(handle, CUFFT_Z2Z, from, to, sign);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
