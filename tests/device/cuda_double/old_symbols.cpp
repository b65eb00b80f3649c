// Like the real driver, the double still exports the unversioned names. Calling one is a fault.

#include "device/cuda_double/control.h"

#define OLD_SYMBOL(name)                                                              \
  extern "C" int name() {                                                             \
    cuda_double::control().violations.emplace_back(#name ": the old ABI was called"); \
    return 1;                                                                         \
  }

OLD_SYMBOL(cuDeviceTotalMem)
OLD_SYMBOL(cuDevicePrimaryCtxRelease)
OLD_SYMBOL(cuCtxPushCurrent)
OLD_SYMBOL(cuCtxPopCurrent)
OLD_SYMBOL(cuMemAlloc)
OLD_SYMBOL(cuMemFree)
OLD_SYMBOL(cuMemcpyHtoDAsync)
OLD_SYMBOL(cuMemcpyDtoHAsync)
OLD_SYMBOL(cuStreamDestroy)
OLD_SYMBOL(cuEventDestroy)
OLD_SYMBOL(cuDeviceGetUuid)
