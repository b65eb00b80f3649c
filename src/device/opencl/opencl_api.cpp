#include "device/opencl/opencl_api.h"

#include "core/fail.h"
#include "core/system/shared_library.h"
#include "core/text.h"
#include "device/device.h"

namespace inspan::opencl {
namespace {

const char* status_name(cl_int status) {
  switch (status) {
#define INSPAN_CASE(name) \
  case name:              \
    return #name;
    INSPAN_CASE(CL_DEVICE_NOT_AVAILABLE)
    INSPAN_CASE(CL_COMPILER_NOT_AVAILABLE)
    INSPAN_CASE(CL_MEM_OBJECT_ALLOCATION_FAILURE)
    INSPAN_CASE(CL_OUT_OF_RESOURCES)
    INSPAN_CASE(CL_OUT_OF_HOST_MEMORY)
    INSPAN_CASE(CL_BUILD_PROGRAM_FAILURE)
    INSPAN_CASE(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
    INSPAN_CASE(CL_INVALID_VALUE)
    INSPAN_CASE(CL_INVALID_COMMAND_QUEUE)
    INSPAN_CASE(CL_INVALID_BINARY)
    INSPAN_CASE(CL_INVALID_KERNEL_NAME)
    INSPAN_CASE(CL_INVALID_ARG_SIZE)
    INSPAN_CASE(CL_INVALID_KERNEL_ARGS)
    INSPAN_CASE(CL_INVALID_WORK_GROUP_SIZE)
    INSPAN_CASE(CL_INVALID_BUFFER_SIZE)
#undef INSPAN_CASE
    default:
      return "OpenCL error";
  }
}

}  // namespace

Api::Api() {
  const SharedLibrary library({environment("INSPAN_OPENCL_LIBRARY").value_or("libOpenCL.so.1")});
#define INSPAN_BIND(name) library.bind(name, #name);
  INSPAN_OPENCL_FUNCTIONS(INSPAN_BIND)
#undef INSPAN_BIND
}

void check(cl_int status, std::string_view doing, bool is_fatal) {
  if (status == CL_SUCCESS) return;
  const std::string message = fmt::format("{} ({}) while {}", status_name(status), status, doing);
  // A queue that was valid becomes invalid when its context ends.
  if (is_fatal || status == CL_INVALID_COMMAND_QUEUE) throw DeviceLost(message);
  if (status == CL_DEVICE_NOT_AVAILABLE) throw DeviceBusy(message);
  // CL_OUT_OF_RESOURCES is not among these: drivers also report a kernel's crash with it.
  const bool too_big =
      status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY;
  throw Error(too_big ? ErrorCode::out_of_memory : ErrorCode::device_failure, message);
}

}  // namespace inspan::opencl
