// cuSOLVER, whose manual gives its routines LAPACK's meanings, by way of the system's LAPACK.

#include <cusolverDn.h>
#include <dlfcn.h>

#include <algorithm>
#include <cmath>
#include <string>

#include "device/cuda_double/library_calls.h"

struct cusolverDnContext {
  cudaStream_t stream = nullptr;
};

namespace cuda_double {
namespace {

/// Fortran takes every number by its address, and the lengths of its letters last.
template <class... Arguments>
void call_lapack(const std::string& name, Arguments... arguments) {
  static void* const library = dlopen("liblapack.so.3", RTLD_NOW);
  const auto address = []<class T>(T& argument) -> const void* {
    if constexpr (std::is_pointer_v<T>) {
      return argument;
    } else {
      return &argument;
    }
  };
  using Routine = void(decltype(address(arguments))..., std::size_t, std::size_t);
  reinterpret_cast<Routine*>(dlsym(library, ("d" + name + "_").c_str()))(address(arguments)..., 1,
                                                                         1);
}

template <class... Arguments>
cusolverStatus_t enqueue(const char* name, cusolverDnHandle_t handle,
                         const std::vector<Extent>& extents, Arguments... arguments) {
  return enqueue_library_call(name, handle->stream, extents,
                              [=] { call_lapack(name, arguments...); })
             ? CUSOLVER_STATUS_SUCCESS
             : CUSOLVER_STATUS_EXECUTION_FAILED;
}

cusolverStatus_t want(int m, int n, int* elements) {
  *elements = 2 * n * n + 6 * (m + n) + 1;  // Enough for each of the routines.
  return CUSOLVER_STATUS_SUCCESS;
}

char letter_of(cublasFillMode_t part) {
  return part == CUBLAS_FILL_MODE_LOWER ? 'L' : 'U';
}

}  // namespace
}  // namespace cuda_double

using namespace cuda_double;

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t* handle) {
  if (!count_handle(__func__, 1)) return CUSOLVER_STATUS_NOT_INITIALIZED;
  *handle = new cusolverDnContext;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnDestroy(cusolverDnHandle_t handle) {
  count_handle(__func__, -1);
  delete handle;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t handle, cudaStream_t stream) {
  handle->stream = stream;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnDgetrf_bufferSize(cusolverDnHandle_t /*handle*/, int m, int n,
                                             double* /*a*/, int /*lda*/, int* elements) {
  *elements = m * n;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnDgetrf(cusolverDnHandle_t handle, int m, int n, double* a, int lda,
                                  double* work, int* pivots, int* info) {
  return enqueue("getrf", handle,
                 {elements_at(a, 1LL * lda * n), elements_at(work, 1LL * m * n),
                  elements_at(pivots, n), elements_at(info, 1)},
                 m, n, a, lda, pivots, info);
}

cusolverStatus_t cusolverDnDgetrs(cusolverDnHandle_t handle, cublasOperation_t way, int n,
                                  int sides, const double* a, int lda, const int* pivots, double* b,
                                  int ldb, int* info) {
  return enqueue("getrs", handle,
                 {elements_at(a, 1LL * lda * n), elements_at(pivots, n),
                  elements_at(b, 1LL * ldb * sides), elements_at(info, 1)},
                 way == CUBLAS_OP_N ? 'N' : 'T', n, sides, a, lda, pivots, b, ldb, info);
}

cusolverStatus_t cusolverDnDpotrf_bufferSize(cusolverDnHandle_t /*handle*/,
                                             cublasFillMode_t /*part*/, int n, double* /*a*/,
                                             int /*lda*/, int* elements) {
  return want(n, n, elements);
}

cusolverStatus_t cusolverDnDpotrf(cusolverDnHandle_t handle, cublasFillMode_t part, int n,
                                  double* a, int lda, double* work, int size, int* info) {
  return enqueue("potrf", handle,
                 {elements_at(a, 1LL * lda * n), elements_at(work, size), elements_at(info, 1)},
                 letter_of(part), n, a, lda, info);
}

cusolverStatus_t cusolverDnDgeqrf_bufferSize(cusolverDnHandle_t /*handle*/, int m, int n,
                                             double* /*a*/, int /*lda*/, int* elements) {
  return want(m, n, elements);
}

cusolverStatus_t cusolverDnDgeqrf(cusolverDnHandle_t handle, int m, int n, double* a, int lda,
                                  double* tau, double* work, int size, int* info) {
  return enqueue("geqrf", handle,
                 {elements_at(a, 1LL * lda * n), elements_at(tau, std::min(m, n)),
                  elements_at(work, size), elements_at(info, 1)},
                 m, n, a, lda, tau, work, size, info);
}

cusolverStatus_t cusolverDnDorgqr_bufferSize(cusolverDnHandle_t /*handle*/, int m, int n, int /*k*/,
                                             const double* /*a*/, int /*lda*/,
                                             const double* /*tau*/, int* elements) {
  return want(m, n, elements);
}

cusolverStatus_t cusolverDnDorgqr(cusolverDnHandle_t handle, int m, int n, int k, double* a,
                                  int lda, const double* tau, double* work, int size, int* info) {
  if (m < n || n < k) return CUSOLVER_STATUS_INVALID_VALUE;
  return enqueue("orgqr", handle,
                 {elements_at(a, 1LL * lda * n), elements_at(tau, k), elements_at(work, size),
                  elements_at(info, 1)},
                 m, n, k, a, lda, tau, work, size, info);
}

cusolverStatus_t cusolverDnDgesvd_bufferSize(cusolverDnHandle_t /*handle*/, int m, int n,
                                             int* elements) {
  return want(m, n, elements);
}

cusolverStatus_t cusolverDnDgesvd(cusolverDnHandle_t handle, signed char left, signed char right,
                                  int m, int n, double* a, int lda, double* values, double* u,
                                  int ldu, double* vt, int ldvt, double* work, int size,
                                  double* rest, int* info) {
  if (m < n) return CUSOLVER_STATUS_INVALID_VALUE;
  return enqueue("gesvd", handle,
                 {elements_at(a, 1LL * lda * n), elements_at(values, n),
                  elements_at(u, left == 'N' ? 1 : 1LL * ldu * (left == 'A' ? m : n)),
                  elements_at(vt, right == 'N' ? 1 : 1LL * ldvt * n), elements_at(work, size),
                  elements_at(rest, n - 1), elements_at(info, 1)},
                 left, right, m, n, a, lda, values, u, ldu, vt, ldvt, work, size, info);
}

cusolverStatus_t cusolverDnDsyevd_bufferSize(cusolverDnHandle_t /*handle*/,
                                             cusolverEigMode_t /*mode*/, cublasFillMode_t /*part*/,
                                             int n, const double* /*a*/, int /*lda*/,
                                             const double* /*values*/, int* elements) {
  return want(n, n, elements);
}

cusolverStatus_t cusolverDnDsyevd(cusolverDnHandle_t handle, cusolverEigMode_t mode,
                                  cublasFillMode_t part, int n, double* a, int lda, double* values,
                                  double* work, int size, int* info) {
  return enqueue("syev", handle,
                 {elements_at(a, 1LL * lda * n), elements_at(values, n), elements_at(work, size),
                  elements_at(info, 1)},
                 mode == CUSOLVER_EIG_MODE_VECTOR ? 'V' : 'N', letter_of(part), n, a, lda, values,
                 work, size, info);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
