#include "device/cuda/cuda_api.h"

#include "core/fail.h"
#include "core/system/shared_library.h"
#include "core/text.h"

namespace inspan::cuda {

Api::Api() {
  const SharedLibrary library({environment("INSPAN_CUDA_LIBRARY").value_or("libcuda.so.1")});
#define INSPAN_BIND(name, symbol, ...) library.bind(name, symbol);
  INSPAN_CUDA_FUNCTIONS(INSPAN_BIND)
#undef INSPAN_BIND
}

void Api::check(Status status, std::string_view doing) const {
  if (status == kSuccess) return;
  const char* name = nullptr;
  if (cuGetErrorName(status, &name) != kSuccess || name == nullptr) name = "CUDA error";
  fail(status == kOutOfMemory ? ErrorCode::out_of_memory : ErrorCode::device_failure,
       "{} ({}) while {}", name, status, doing);
}

}  // namespace inspan::cuda
