#pragma once

#include <functional>
#include <string>

#include "storm/multilang.h"

namespace inspan::storm {

struct Tuple {
  Json id;
  std::string image;  ///< A path or a data URL; empty once no stage needs it.
  std::string video;
  Json frame;
};

/// Shares the tuples among threads, while this one answers heartbeats. `take` acks a tuple, now or
/// later; if it throws, the tuple fails and the error is reported.
void serve_tuples(Multilang& storm, std::size_t threads, const std::function<void(Tuple&)>& take);

}  // namespace inspan::storm
