#pragma once

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <CL/cl_ext.h>

#include <memory>
#include <string>
#include <string_view>
#include <type_traits>

namespace inspan::opencl {

// clang-format off
#define INSPAN_OPENCL_FUNCTIONS(X) \
  X(clGetPlatformIDs) X(clGetPlatformInfo) X(clGetDeviceIDs) X(clGetDeviceInfo) \
  X(clCreateContext) X(clReleaseContext) \
  X(clCreateCommandQueue) X(clReleaseCommandQueue) \
  X(clCreateBuffer) X(clReleaseMemObject) \
  X(clEnqueueWriteBuffer) X(clEnqueueReadBuffer) X(clEnqueueFillBuffer) \
  X(clCreateProgramWithSource) X(clCreateProgramWithBinary) X(clBuildProgram) \
  X(clGetProgramBuildInfo) X(clGetProgramInfo) X(clReleaseProgram) \
  X(clCreateKernel) X(clReleaseKernel) X(clSetKernelArg) X(clGetKernelWorkGroupInfo) \
  X(clEnqueueMapBuffer) X(clEnqueueUnmapMemObject) X(clEnqueueNDRangeKernel) X(clFlush) \
  X(clGetEventInfo) X(clGetEventProfilingInfo) X(clReleaseEvent)
// clang-format on

struct Api {
  /// Opens libOpenCL.so.1, or the file that INSPAN_OPENCL_LIBRARY names.
  Api();

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define INSPAN_DECLARE(name) decltype(&::name) name = nullptr;
  INSPAN_OPENCL_FUNCTIONS(INSPAN_DECLARE)
#undef INSPAN_DECLARE
};

/// Throws unless `status` is success. With `is_fatal`, any failure is the device's loss.
void check(cl_int status, std::string_view doing, bool is_fatal = false);

template <class Handle>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>, cl_int (*)(Handle)>;

/// Calls one of the clCreate functions, which all end in a status argument.
template <class Handle, class Create, class... Arguments>
Owned<Handle> create(std::string_view doing, cl_int (*release)(Handle), Create function,
                     Arguments... arguments) {
  cl_int status = CL_SUCCESS;
  const Handle handle = function(arguments..., &status);
  check(status, doing);
  return {handle, release};
}

/// Calls one of the clGet...Info functions for a text.
template <class Query, class... Arguments>
std::string query_text(Query function, Arguments... arguments) {
  std::size_t size = 0;
  check(function(arguments..., 0, nullptr, &size), "asking for a description");
  std::string text(size + 1, '\0');
  check(function(arguments..., size, text.data(), nullptr), "asking for a description");
  text.resize(text.find('\0'));
  return text;
}

}  // namespace inspan::opencl
