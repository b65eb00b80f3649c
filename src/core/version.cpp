#include "inspan/api.h"

namespace inspan {

const char* version() noexcept {
  return INSPAN_VERSION;
}

}  // namespace inspan
