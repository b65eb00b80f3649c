#include "device/cuda/cuda_api.h"

#include <algorithm>
#include "core/fail.h"
#include "core/system/shared_library.h"
#include "core/text.h"
#include "device/device.h"

namespace inspan::cuda {

Api::Api() {
  const SharedLibrary library({environment("INSPAN_CUDA_LIBRARY").value_or("libcuda.so.1")});
#define INSPAN_BIND(name, symbol, ...) library.bind(name, symbol);
  INSPAN_CUDA_FUNCTIONS(INSPAN_BIND)
#undef INSPAN_BIND
}

void Api::check(Status status, std::string_view doing, bool is_fatal) const {
  if (status == kSuccess) return;
  const char* name = nullptr;
  if (cuGetErrorName(status, &name) != kSuccess || name == nullptr) name = "CUDA error";
  const std::string message = fmt::format("{} ({}) while {}", name, status, doing);
  if (is_fatal || std::ranges::count(kFatalStatuses, status) > 0) throw DeviceLost(message);
  if (status == kDeviceUnavailable) throw DeviceBusy(message);
  throw Error(status == kOutOfMemory ? ErrorCode::out_of_memory : ErrorCode::device_failure,
              message);
}

}  // namespace inspan::cuda
