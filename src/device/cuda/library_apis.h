#pragma once

#include <cstddef>

// The parts of cuBLAS, cuFFT and cuSOLVER that are used. Each gives 0 for success.
// tests/device/cuda_declarations_test.cpp holds them against NVIDIA's headers.

struct CUstream_st;
struct cublasContext;
struct cusolverDnContext;
struct float2;
struct double2;

namespace inspan::cuda {

constexpr int kBlasAsStored = 0;
constexpr int kBlasTransposed = 1;
/// At least the precision that is asked for, so never TF32.
constexpr int kBlasDefaultMath = 0;
constexpr int kBlasLower = 0;
constexpr int kSolverValuesOnly = 0;
constexpr int kSolverVectorsToo = 1;
constexpr int kFftOfFloats = 0x29;
constexpr int kFftOfDoubles = 0x69;
constexpr int kFftForward = -1;
constexpr int kFftInverse = 1;

// clang-format off
#define INSPAN_GEMM_PARAMETERS(T) \
  cublasContext*, int, int, int, int, int, const T*, const T*, int, long long, const T*, int, \
  long long, const T*, T*, int, long long, int

#define INSPAN_CUBLAS_FUNCTIONS(X) \
  X(cublasCreate_v2, cublasContext**) \
  X(cublasDestroy_v2, cublasContext*) \
  X(cublasSetStream_v2, cublasContext*, CUstream_st*) \
  X(cublasSetMathMode, cublasContext*, int) \
  X(cublasSgemmStridedBatched, INSPAN_GEMM_PARAMETERS(float)) \
  X(cublasDgemmStridedBatched, INSPAN_GEMM_PARAMETERS(double))

#define INSPAN_CUFFT_FUNCTIONS(X) \
  X(cufftCreate, int*) \
  X(cufftDestroy, int) \
  X(cufftSetAutoAllocation, int, int) \
  X(cufftMakePlanMany64, int, int, long long*, long long*, long long, long long, long long*, \
    long long, long long, int, long long, std::size_t*) \
  X(cufftSetWorkArea, int, void*) \
  X(cufftSetStream, int, CUstream_st*) \
  X(cufftExecC2C, int, float2*, float2*, int) \
  X(cufftExecZ2Z, int, double2*, double2*, int)

#define INSPAN_CUSOLVER_FUNCTIONS(X) \
  X(cusolverDnCreate, cusolverDnContext**) \
  X(cusolverDnDestroy, cusolverDnContext*) \
  X(cusolverDnSetStream, cusolverDnContext*, CUstream_st*) \
  X(cusolverDnDgetrf_bufferSize, cusolverDnContext*, int, int, double*, int, int*) \
  X(cusolverDnDgetrf, cusolverDnContext*, int, int, double*, int, double*, int*, int*) \
  X(cusolverDnDgetrs, cusolverDnContext*, int, int, int, const double*, int, const int*, double*, \
    int, int*) \
  X(cusolverDnDpotrf_bufferSize, cusolverDnContext*, int, int, double*, int, int*) \
  X(cusolverDnDpotrf, cusolverDnContext*, int, int, double*, int, double*, int, int*) \
  X(cusolverDnDgeqrf_bufferSize, cusolverDnContext*, int, int, double*, int, int*) \
  X(cusolverDnDgeqrf, cusolverDnContext*, int, int, double*, int, double*, double*, int, int*) \
  X(cusolverDnDorgqr_bufferSize, cusolverDnContext*, int, int, int, const double*, int, \
    const double*, int*) \
  X(cusolverDnDorgqr, cusolverDnContext*, int, int, int, double*, int, const double*, double*, \
    int, int*) \
  X(cusolverDnDgesvd_bufferSize, cusolverDnContext*, int, int, int*) \
  X(cusolverDnDgesvd, cusolverDnContext*, signed char, signed char, int, int, double*, int, \
    double*, double*, int, double*, int, double*, int, double*, int*) \
  X(cusolverDnDsyevd_bufferSize, cusolverDnContext*, int, int, int, const double*, int, \
    const double*, int*) \
  X(cusolverDnDsyevd, cusolverDnContext*, int, int, int, double*, int, double*, double*, int, int*)
// clang-format on

}  // namespace inspan::cuda
