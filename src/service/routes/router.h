#pragma once

#include "service/io_pool.h"
#include "service/routes/routes.h"

namespace inspan {

/// Admits each request, finds its route, and records its answer. They refer to the arguments.
HttpHandlers route_requests(Service& service, IoPool& io_pool, IoPool& unpackers);

}  // namespace inspan
