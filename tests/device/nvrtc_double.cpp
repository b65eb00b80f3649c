// Stands between inspan and NVRTC, and puts each source before its cubin: the double cannot run a
// cubin. NVRTC's other functions are found through this library, which links to it.

#include <dlfcn.h>
#include <nvrtc.h>

#include <algorithm>
#include <string>

namespace {

thread_local std::string last_source;

template <class Function>
Function* real(Function* /*own*/, const char* name) {
  return reinterpret_cast<Function*>(dlsym(dlopen(REAL_NVRTC, RTLD_LAZY), name));
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

nvrtcResult nvrtcCreateProgram(nvrtcProgram* program, const char* source, const char* name,
                               int header_count, const char* const* headers,
                               const char* const* header_names) {
  last_source = source;
  last_source.resize(last_source.size() / 8 * 8 + 8);  // Ends it, and keeps the cubin aligned.
  return real(nvrtcCreateProgram, __func__)(program, source, name, header_count, headers,
                                            header_names);
}

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, std::size_t* size) {
  const nvrtcResult result = real(nvrtcGetCUBINSize, __func__)(program, size);
  *size += last_source.size();
  return result;
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char* cubin) {
  return real(nvrtcGetCUBIN, __func__)(program, std::ranges::copy(last_source, cubin).out);
}

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
