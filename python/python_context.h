#pragma once

#include "array/plan/context.h"
#include "conversions.h"

namespace inspan {

/// Computes with the options of inspan.using. Gives up the GIL only if there is something to
/// compute.
class PythonContext final : public lazy::Context {
 public:
  /// Any `devices` take the place of those options'.
  explicit PythonContext(std::string devices = {}) : devices_(std::move(devices)) {}

 private:
  Result run(const std::function<void(Job&)>& work) override;

  std::string devices_;
};

/// As an inspan.Array.
nb::object to_array(Expr node);

}  // namespace inspan
