#pragma once

#include <cstddef>
#include <string_view>

// The part of the CUDA driver API that is used, so that building needs no toolkit.
// tests/device/cuda_declarations_test.cpp holds it against NVIDIA's header.

struct CUctx_st;
struct CUmod_st;
struct CUfunc_st;
struct CUstream_st;

namespace inspan::cuda {

using Status = int;
using Address = unsigned long long;

constexpr Status kSuccess = 0;
constexpr Status kOutOfMemory = 2;
constexpr Status kStubLibrary = 34;
constexpr Status kNoDevice = 100;

constexpr int kMultiprocessorCount = 16;
constexpr int kPciBus = 33;
constexpr int kPciDevice = 34;
constexpr int kPciDomain = 50;
constexpr int kCapabilityMajor = 75;
constexpr int kCapabilityMinor = 76;
constexpr int kFunctionMaxThreads = 0;
constexpr unsigned kStreamNonBlocking = 1;
constexpr std::size_t kLaunchBufferPointer = 1;
constexpr std::size_t kLaunchBufferSize = 2;

// name, exported symbol, parameters. The driver still exports each plain name with its old 32-bit
// signature, so the version must be spelled out.
// clang-format off
#define INSPAN_CUDA_FUNCTIONS(X) \
  X(cuInit, "cuInit", unsigned) \
  X(cuDriverGetVersion, "cuDriverGetVersion", int*) \
  X(cuGetErrorName, "cuGetErrorName", Status, const char**) \
  X(cuDeviceGetCount, "cuDeviceGetCount", int*) \
  X(cuDeviceGet, "cuDeviceGet", int*, int) \
  X(cuDeviceGetName, "cuDeviceGetName", char*, int, int) \
  X(cuDeviceGetAttribute, "cuDeviceGetAttribute", int*, int, int) \
  X(cuDeviceTotalMem, "cuDeviceTotalMem_v2", std::size_t*, int) \
  X(cuDevicePrimaryCtxRetain, "cuDevicePrimaryCtxRetain", CUctx_st**, int) \
  X(cuDevicePrimaryCtxRelease, "cuDevicePrimaryCtxRelease_v2", int) \
  X(cuCtxPushCurrent, "cuCtxPushCurrent_v2", CUctx_st*) \
  X(cuCtxPopCurrent, "cuCtxPopCurrent_v2", CUctx_st**) \
  X(cuModuleLoadData, "cuModuleLoadData", CUmod_st**, const void*) \
  X(cuModuleUnload, "cuModuleUnload", CUmod_st*) \
  X(cuModuleGetFunction, "cuModuleGetFunction", CUfunc_st**, CUmod_st*, const char*) \
  X(cuFuncGetAttribute, "cuFuncGetAttribute", int*, int, CUfunc_st*) \
  X(cuMemAlloc, "cuMemAlloc_v2", Address*, std::size_t) \
  X(cuMemFree, "cuMemFree_v2", Address) \
  X(cuMemcpyHtoDAsync, "cuMemcpyHtoDAsync_v2", Address, const void*, std::size_t, CUstream_st*) \
  X(cuMemcpyDtoHAsync, "cuMemcpyDtoHAsync_v2", void*, Address, std::size_t, CUstream_st*) \
  X(cuMemsetD8Async, "cuMemsetD8Async", Address, unsigned char, std::size_t, CUstream_st*) \
  X(cuStreamCreate, "cuStreamCreate", CUstream_st**, unsigned) \
  X(cuStreamDestroy, "cuStreamDestroy_v2", CUstream_st*) \
  X(cuStreamSynchronize, "cuStreamSynchronize", CUstream_st*) \
  X(cuLaunchKernel, "cuLaunchKernel", CUfunc_st*, unsigned, unsigned, unsigned, unsigned, \
    unsigned, unsigned, unsigned, CUstream_st*, void**, void**)
// clang-format on

struct Api {
  /// Opens libcuda.so.1, or the file that INSPAN_CUDA_LIBRARY names.
  Api();

  /// Throws unless `status` is success.
  void check(Status status, std::string_view doing) const;

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define INSPAN_DECLARE(name, symbol, ...) Status (*name)(__VA_ARGS__) = nullptr;
  INSPAN_CUDA_FUNCTIONS(INSPAN_DECLARE)
#undef INSPAN_DECLARE
};

}  // namespace inspan::cuda
