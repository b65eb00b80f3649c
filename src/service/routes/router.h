#pragma once

#include "service/chores.h"
#include "service/routes/routes.h"

namespace inspan {

/// Admits each request, finds its route, and records its answer. They refer to the arguments.
HttpHandlers route_requests(Service& service, Chores& chores);

}  // namespace inspan
