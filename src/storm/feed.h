#pragma once

#include "storm/commands.h"
#include "storm/multilang.h"
#include "storm/outbox.h"

namespace inspan::storm {

/// Reads sources into the outbox.
struct Feed {
  /// From where its journal ends. A camera is opened again and again, until the spout is stopped.
  /// A source that cannot be read gets a result that says why.
  void read(const std::string& source) const;

  const Setup& setup;
  const SpoutSettings& settings;
  Outbox& outbox;
  Multilang& storm;
};

/// A stream that is not known to end.
bool may_be_camera(const std::string& source, const Setup& setup);

}  // namespace inspan::storm
