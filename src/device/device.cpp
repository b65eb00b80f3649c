#include "device/device.h"

#include <fmt/core.h>

namespace inspan {

std::string with_prelude(const KernelSource& source) {
  constexpr std::string_view kPrelude =
#include "device/prelude.cl.inc"
      ;
  return fmt::format("{}\n#line 1\n{}", kPrelude, source.text);
}

}  // namespace inspan
