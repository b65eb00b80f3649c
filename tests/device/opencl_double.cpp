// The next launch hangs, aborts or fails if the file INSPAN_TEST_FAULT says so, and removes that
// file. All other calls are found in the real loader.

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <dlfcn.h>
#include <unistd.h>

#include <cstdlib>
#include <fstream>
#include <string>

// For tests that load this file themselves.
extern "C" {
long launches = 0;
long programs = 0;
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id* devices,
                      const char* options, void (*notify)(cl_program, void*), void* data) {
  ++programs;
  static const auto real = reinterpret_cast<decltype(&clBuildProgram)>(
      dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), "clBuildProgram"));
  return real(program, count, devices, options, notify, data);
}

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
cl_int clEnqueueNDRangeKernel(cl_command_queue queue, cl_kernel kernel, cl_uint axes,
                              const size_t* offsets, const size_t* threads, const size_t* group,
                              cl_uint waits, const cl_event* waited, cl_event* event) {
  const char* file = std::getenv("INSPAN_TEST_FAULT");
  ++launches;
  std::string fault;
  if (file != nullptr && std::ifstream(file) >> fault) unlink(file);
  while (fault == "hang") pause();
  if (fault == "abort") std::abort();
  if (fault == "fail") return CL_INVALID_KERNEL;
  static const auto real = reinterpret_cast<decltype(&clEnqueueNDRangeKernel)>(
      dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), "clEnqueueNDRangeKernel"));
  return real(queue, kernel, axes, offsets, threads, group, waits, waited, event);
}
