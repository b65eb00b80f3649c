#pragma once

#include <array>
#include <cstddef>
#include <string_view>

// The part of the CUDA driver API that is used, so that building needs no toolkit.
// tests/device/cuda_declarations_test.cpp holds it against NVIDIA's header.

struct CUctx_st;
struct CUmod_st;
struct CUfunc_st;
struct CUstream_st;
struct CUevent_st;
struct CUuuid_st;

namespace inspan::cuda {

using Status = int;
using Address = unsigned long long;

constexpr Status kSuccess = 0;
constexpr Status kInvalidValue = 1;
constexpr Status kOutOfMemory = 2;
constexpr Status kStubLibrary = 34;
constexpr Status kDeviceUnavailable = 46;
constexpr Status kNoDevice = 100;
constexpr Status kNotReady = 600;
/// After one of these, the context is of no more use.
constexpr std::array<Status, 17> kFatalStatuses = {4,   214, 220, 226, 700, 702, 709, 710, 714,
                                                   715, 716, 717, 718, 719, 721, 810, 911};

constexpr int kMultiprocessorCount = 16;
constexpr int kPciBus = 33;
constexpr int kPciDevice = 34;
constexpr int kThreadsPerMultiprocessor = 39;
constexpr int kPciDomain = 50;
constexpr int kCapabilityMajor = 75;
constexpr int kCapabilityMinor = 76;
constexpr int kFunctionMaxThreads = 0;
constexpr int kPointerDeviceOrdinal = 9;
constexpr unsigned kStreamNonBlocking = 1;
constexpr unsigned kEventDisableTiming = 2;
constexpr std::size_t kLaunchBufferPointer = 1;
constexpr std::size_t kLaunchBufferSize = 2;

// name, exported symbol, parameters. The driver still exports each plain name with its old 32-bit
// signature, so the version must be spelled out. cuEventElapsedTime_v2 needs a driver of CUDA 12.8.
// clang-format off
#define INSPAN_CUDA_FUNCTIONS(X) \
  X(cuInit, "cuInit", unsigned) \
  X(cuDriverGetVersion, "cuDriverGetVersion", int*) \
  X(cuGetErrorName, "cuGetErrorName", Status, const char**) \
  X(cuDeviceGetCount, "cuDeviceGetCount", int*) \
  X(cuDeviceGet, "cuDeviceGet", int*, int) \
  X(cuDeviceGetName, "cuDeviceGetName", char*, int, int) \
  X(cuDeviceGetUuid, "cuDeviceGetUuid_v2", CUuuid_st*, int) \
  X(cuDeviceGetAttribute, "cuDeviceGetAttribute", int*, int, int) \
  X(cuDeviceTotalMem, "cuDeviceTotalMem_v2", std::size_t*, int) \
  X(cuDevicePrimaryCtxRetain, "cuDevicePrimaryCtxRetain", CUctx_st**, int) \
  X(cuDevicePrimaryCtxRelease, "cuDevicePrimaryCtxRelease_v2", int) \
  X(cuCtxPushCurrent, "cuCtxPushCurrent_v2", CUctx_st*) \
  X(cuCtxPopCurrent, "cuCtxPopCurrent_v2", CUctx_st**) \
  X(cuCtxSynchronize, "cuCtxSynchronize", ) \
  X(cuPointerGetAttribute, "cuPointerGetAttribute", void*, int, Address) \
  X(cuModuleLoadData, "cuModuleLoadData", CUmod_st**, const void*) \
  X(cuModuleUnload, "cuModuleUnload", CUmod_st*) \
  X(cuModuleGetFunction, "cuModuleGetFunction", CUfunc_st**, CUmod_st*, const char*) \
  X(cuFuncGetAttribute, "cuFuncGetAttribute", int*, int, CUfunc_st*) \
  X(cuMemAlloc, "cuMemAlloc_v2", Address*, std::size_t) \
  X(cuMemFree, "cuMemFree_v2", Address) \
  X(cuMemHostAlloc, "cuMemHostAlloc", void**, std::size_t, unsigned) \
  X(cuMemFreeHost, "cuMemFreeHost", void*) \
  X(cuMemcpyHtoDAsync, "cuMemcpyHtoDAsync_v2", Address, const void*, std::size_t, CUstream_st*) \
  X(cuMemcpyDtoHAsync, "cuMemcpyDtoHAsync_v2", void*, Address, std::size_t, CUstream_st*) \
  X(cuMemsetD8Async, "cuMemsetD8Async", Address, unsigned char, std::size_t, CUstream_st*) \
  X(cuStreamCreate, "cuStreamCreate", CUstream_st**, unsigned) \
  X(cuStreamDestroy, "cuStreamDestroy_v2", CUstream_st*) \
  X(cuStreamWaitEvent, "cuStreamWaitEvent", CUstream_st*, CUevent_st*, unsigned) \
  X(cuEventCreate, "cuEventCreate", CUevent_st**, unsigned) \
  X(cuEventDestroy, "cuEventDestroy_v2", CUevent_st*) \
  X(cuEventRecord, "cuEventRecord", CUevent_st*, CUstream_st*) \
  X(cuEventQuery, "cuEventQuery", CUevent_st*) \
  X(cuEventElapsedTime, "cuEventElapsedTime", float*, CUevent_st*, CUevent_st*) \
  X(cuLaunchKernel, "cuLaunchKernel", CUfunc_st*, unsigned, unsigned, unsigned, unsigned, \
    unsigned, unsigned, unsigned, CUstream_st*, void**, void**)
// clang-format on

struct Api {
  /// Opens libcuda.so.1, or the file that INSPAN_CUDA_LIBRARY names.
  Api();

  /// Throws unless `status` is success. With `is_fatal`, any failure is the device's loss.
  void check(Status status, std::string_view doing, bool is_fatal = false) const;

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define INSPAN_DECLARE(name, symbol, ...) Status (*name)(__VA_ARGS__) = nullptr;
  INSPAN_CUDA_FUNCTIONS(INSPAN_DECLARE)
#undef INSPAN_DECLARE
};

}  // namespace inspan::cuda
