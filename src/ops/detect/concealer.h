#pragma once

#include <deque>
#include <functional>
#include <optional>
#include <vector>

#include "ops/detect/marks.h"
#include "video/scene_cuts.h"

namespace inspan {

/// Hides objects in a video where they are seen, between their sightings, and for a moment before
/// and after. For that it holds each frame back until the next sighting would have come.
class Concealer {
 public:
  using Output = std::function<void(const Array& image, double time)>;

  Concealer(const DetectParameters& parameters, Output output);

  /// Both in order.
  void add(const DetectedFrame& frame, const Thumbnail& thumbnail, const Array& image);
  void add_unsearched(const Array& image, double time);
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
    /// The time of the first frame from this on that was searched, once that has come.
    std::optional<double> searched_at;
  };

  void hold(Held frame);
  void follow(const DetectedFrame& frame);
  [[nodiscard]] std::optional<Box> cover_for(const Trail& trail, const Held& frame) const;
  void release();

  double linger_;  // Seconds after an object's last sighting.
  Mask mask_;
  SceneCuts cuts_;
  Output output_;
  std::size_t scene_ = 0;
  std::vector<Trail> trails_;
  std::deque<Held> held_;
  std::size_t held_bytes_ = 0;
};

}  // namespace inspan
