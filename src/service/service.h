#pragma once

#include <functional>
#include <string>

#include "service/settings.h"

namespace inspan {

/// Serves until a signal, and then drains. Throws if it cannot start.
void run_service(ServiceSettings settings,
                 const std::function<void(const std::string& url)>& on_listening);

}  // namespace inspan
