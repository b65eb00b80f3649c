#pragma once

#include "array/plan/context.h"
#include "conversions.h"

namespace inspan {

/// Computes with the options of inspan.using. Gives up the GIL only for a job, and so not for brief
/// work.
class PythonContext final : public lazy::Context {
 public:
  /// Any `devices` take the place of those options'.
  explicit PythonContext(std::string devices = {}) : devices_(std::move(devices)) {}

  /// The context variable that holds them.
  static void connect(nb::handle variable);

 private:
  Result run(const std::function<void(Job&)>& work, std::uint8_t home) override;
  const RunOptions& options() override;

  std::string devices_;
  nb::object held_;
  std::unique_ptr<RunOptions> changed_;
};

}  // namespace inspan
