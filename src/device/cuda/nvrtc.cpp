#include "device/cuda/nvrtc.h"

#include <algorithm>
#include <memory>

#include "core/fail.h"
#include "core/system/packages.h"
#include "core/text.h"
#include "device/cuda/toolkit.h"

namespace inspan::cuda {
namespace {

SharedLibrary open_library(int driver_major) {
  if (auto found = kCompiler.open(driver_major)) return *std::move(found);
  fail_for_lack(ErrorCode::device_failure,
                fmt::format("NVRTC was not found, which a CUDA {} driver needs", driver_major),
                kCompiler.remedy(driver_major));
}

void check(int status, std::string_view doing) {
  if (status != 0) fail(ErrorCode::device_failure, "NVRTC error {} while {}", status, doing);
}

std::string fetch(_nvrtcProgram* program, int (*get_size)(_nvrtcProgram*, std::size_t*),
                  int (*get)(_nvrtcProgram*, char*)) {
  std::size_t size = 0;
  check(get_size(program, &size), "sizing its output");
  std::string bytes(size, '\0');
  check(get(program, bytes.data()), "fetching its output");
  return bytes;
}

}  // namespace

Nvrtc::Nvrtc(int driver_major) {
  const SharedLibrary library = open_library(driver_major);
#define INSPAN_BIND(name, ...) library.bind(name, #name);
  INSPAN_NVRTC_FUNCTIONS(INSPAN_BIND)
#undef INSPAN_BIND
  check(nvrtcVersion(&major_, &minor_), "asking its version");

  // NVRTC opens this by its bare name, which fails outside the loader's path unless it is loaded.
  const std::string builtins = fmt::format("libnvrtc-builtins.so.{}.{}", major_, minor_);
  folder_ = library.folder();
  if (!SharedLibrary::if_installed({folder_ / builtins, builtins}))
    fail(ErrorCode::device_failure, "NVRTC in {} lacks its {}", folder_.native(), builtins);

  int count = 0;
  check(nvrtcGetNumSupportedArchs(&count), "counting its targets");
  architectures_.resize(static_cast<std::size_t>(count));
  check(nvrtcGetSupportedArchs(architectures_.data()), "listing its targets");
}

std::string Nvrtc::describe() const {
  return fmt::format("{}.{} in {}", major_, minor_, folder_.native());
}

bool Nvrtc::knows(int architecture) const {
  return std::ranges::binary_search(architectures_, architecture);
}

std::vector<std::string> Nvrtc::options_for(int architecture) const {
  const auto newer = std::ranges::upper_bound(architectures_, architecture);
  if (newer == architectures_.begin()) {
    fail(ErrorCode::device_failure,
         "NVRTC {}.{} cannot compile for a card as old as sm_{}; point INSPAN_NVRTC_LIBRARY at "
         "an older release",
         major_, minor_, architecture);
  }
  return {
      fmt::format("--gpu-architecture={}_{}", knows(architecture) ? "sm" : "compute", newer[-1]),
      "--fmad=false"};
}

std::string Nvrtc::toolchain(int architecture) const {
  return fmt::format("NVRTC {}.{} {}", major_, minor_, join(options_for(architecture), " "));
}

std::string Nvrtc::compile(const KernelSource& source, int architecture) const {
  const std::vector<std::string> options = options_for(architecture);
  std::vector<const char*> words(options.size());
  std::ranges::transform(options, words.begin(), &std::string::c_str);

  _nvrtcProgram* program = nullptr;
  check(nvrtcCreateProgram(&program, with_prelude(source).c_str(), std::string(source.name).c_str(),
                           0, nullptr, nullptr),
        "creating a program");
  const std::unique_ptr<_nvrtcProgram*, int (*)(_nvrtcProgram**)> owner(&program,
                                                                        nvrtcDestroyProgram);
  if (nvrtcCompileProgram(program, static_cast<int>(words.size()), words.data()) != 0) {
    fail(ErrorCode::device_failure, "NVRTC could not compile {}: {}", source.name,
         trim(fetch(program, nvrtcGetProgramLogSize, nvrtcGetProgramLog).c_str()));
  }
  return knows(architecture) ? fetch(program, nvrtcGetCUBINSize, nvrtcGetCUBIN)
                             : fetch(program, nvrtcGetPTXSize, nvrtcGetPTX);
}

}  // namespace inspan::cuda
