#pragma once

#include "inspan/run.h"
#include "service/http.h"

namespace inspan {

/// The service's routes. A request may change the defaults, but not ask for more threads.
HttpHandlers routes(const RunOptions& defaults);

}  // namespace inspan
