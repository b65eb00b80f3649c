// Holds our declarations of the CUDA driver against NVIDIA's header.

#include <gtest/gtest.h>

#include "device/cuda/cuda_api.h"
#include "support/signatures.h"

// After ours, because it renames functions with macros.
#include <cuda.h>

// We take its first version, which the header declares only to itself.
#undef cuEventElapsedTime
extern "C" decltype(cuEventElapsedTime_v2) cuEventElapsedTime;

namespace inspan::cuda {
namespace {

#define SPELLED(name) #name

TEST(CudaDeclarations, HaveNvidiasSymbolsAndSignatures){
#define CHECK(name, symbol, ...)       \
  EXPECT_STREQ(symbol, SPELLED(name)); \
  static_assert(is_declared_as<Status(__VA_ARGS__)>(static_cast<decltype(&::name)>(nullptr)));
    INSPAN_CUDA_FUNCTIONS(CHECK)}

TEST(CudaDeclarations, HaveNvidiasConstants) {
  static_assert(kSuccess == CUDA_SUCCESS && kOutOfMemory == CUDA_ERROR_OUT_OF_MEMORY);
  static_assert(kStubLibrary == CUDA_ERROR_STUB_LIBRARY && kNoDevice == CUDA_ERROR_NO_DEVICE);
  static_assert(kInvalidValue == CUDA_ERROR_INVALID_VALUE);
  static_assert(kPointerDeviceOrdinal == CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL);
  static_assert(kMultiprocessorCount == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
  static_assert(kPciBus == CU_DEVICE_ATTRIBUTE_PCI_BUS_ID);
  static_assert(kPciDevice == CU_DEVICE_ATTRIBUTE_PCI_DEVICE_ID);
  static_assert(kPciDomain == CU_DEVICE_ATTRIBUTE_PCI_DOMAIN_ID);
  static_assert(kCapabilityMajor == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  static_assert(kCapabilityMinor == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  static_assert(kFunctionMaxThreads == CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  static_assert(kStreamNonBlocking == CU_STREAM_NON_BLOCKING);
  static_assert(kEventDisableTiming == CU_EVENT_DISABLE_TIMING &&
                kNotReady == CUDA_ERROR_NOT_READY);
  static_assert(kDeviceUnavailable == CUDA_ERROR_DEVICE_UNAVAILABLE);
  static_assert(kThreadsPerMultiprocessor == CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR);
  static_assert(kFatalStatuses ==
                std::array<Status, 17>{
                    CUDA_ERROR_DEINITIALIZED, CUDA_ERROR_ECC_UNCORRECTABLE,
                    CUDA_ERROR_NVLINK_UNCORRECTABLE, CUDA_ERROR_CONTAINED,
                    CUDA_ERROR_ILLEGAL_ADDRESS, CUDA_ERROR_LAUNCH_TIMEOUT,
                    CUDA_ERROR_CONTEXT_IS_DESTROYED, CUDA_ERROR_ASSERT,
                    CUDA_ERROR_HARDWARE_STACK_ERROR, CUDA_ERROR_ILLEGAL_INSTRUCTION,
                    CUDA_ERROR_MISALIGNED_ADDRESS, CUDA_ERROR_INVALID_ADDRESS_SPACE,
                    CUDA_ERROR_INVALID_PC, CUDA_ERROR_LAUNCH_FAILED, CUDA_ERROR_TENSOR_MEMORY_LEAK,
                    CUDA_ERROR_MPS_CLIENT_TERMINATED, CUDA_ERROR_EXTERNAL_DEVICE});
  EXPECT_EQ(kLaunchBufferPointer, CU_LAUNCH_PARAM_BUFFER_POINTER_AS_INT);
  EXPECT_EQ(kLaunchBufferSize, CU_LAUNCH_PARAM_BUFFER_SIZE_AS_INT);
}

}  // namespace
}  // namespace inspan::cuda
