#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "core/job.h"
#include "image/cascade/pyramid.h"
#include "image/detector.h"

namespace inspan {

/// The one that is given, or else the one of that name.
Cascade cascade_of(const std::optional<std::variant<std::string, Cascade>>& given,
                   const std::string& otherwise);

class CascadeDetector final : public Detector {
 public:
  /// Throws if the cascade cannot be loaded or the parameters contradict each other.
  explicit CascadeDetector(DetectParameters parameters);

  [[nodiscard]] bool is_network() const override { return false; }
  std::vector<Detection> find(const Array& grey, Job& job,
                              std::optional<std::size_t> turn) override;

 private:
  std::shared_ptr<const Pyramid> pyramid_for(Size size, Job& job);

  DetectParameters parameters_;
  Cascade cascade_;
  std::mutex mutex_;
  Size last_size_;
  std::shared_ptr<const Pyramid> last_pyramid_;
};

}  // namespace inspan
