#include "device/device.h"

#include "core/fail.h"
#include "core/text.h"

namespace inspan {
namespace {

constexpr std::string_view kPrelude =
#include "device/prelude.cl.inc"
    ;

std::string_view prelude_between(std::string_view before, std::string_view after) {
  const std::size_t first = kPrelude.find(before) + before.size();
  return trim(kPrelude.substr(first, kPrelude.rfind(after) - first));
}

}  // namespace

std::string with_prelude(const KernelSource& source) {
  return fmt::format("{}\n#line 1\n{}", kPrelude, source.text);
}

std::string_view prelude_for(std::string_view language) {
  if (language == "cuda") return prelude_between("#ifdef __CUDACC__", "#else");
  if (language == "opencl") return prelude_between("#else", "#endif");
  fail(ErrorCode::invalid_argument, "the language must be 'opencl' or 'cuda', not {}",
       quote(language));
}

}  // namespace inspan
