#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "ops/detect/marks.h"

namespace inspan {

/// Hides objects in a video where they are seen, between their sightings, and for a moment before
/// and after. For that it holds each frame back until the next sighting would have come.
class Concealer {
 public:
  using Output = std::function<void(const Array& image, double time)>;

  Concealer(const DetectParameters& parameters, Output output);

  /// In order.
  void add(const DetectedFrame& frame, const Array& image);
  void finish();

 private:
  struct Sighting {
    double time;
    std::size_t scene;
    Box box;
  };
  struct Trail {
    std::deque<Sighting> sightings;
  };
  struct Held {
    double time;
    std::size_t scene;
    Array image;
  };

  void follow(const DetectedFrame& frame);
  [[nodiscard]] std::optional<Box> cover_for(const Trail& trail, const Held& frame) const;
  void release();

  double linger_;  // Seconds after an object's last sighting.
  Mask mask_;
  Output output_;
  std::size_t scene_ = 0;
  std::vector<Trail> trails_;
  std::deque<Held> held_;
  std::size_t held_bytes_ = 0;
};

}  // namespace inspan
