#pragma once

#include "service/http.h"

namespace inspan {

/// The service's routes. A request may use up to `threads` CPU threads.
HttpHandlers routes(int threads);

}  // namespace inspan
