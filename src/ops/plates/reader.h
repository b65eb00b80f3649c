#pragma once

#include <deque>

#include "image/cascade/detector.h"
#include "image/geometry.h"
#include "inspan/plates.h"
#include "ops/plates/decoding.h"

namespace inspan {

struct Observation {
  Plate plate;
  Quad corners;
  Votes votes;
};

/// Where the cascade suspects plates: dark characters on light ones, then the negative.
using PlatePlaces = std::array<std::vector<Box>, 2>;

/// Finds and reads plates in any number of images. Any thread may call it.
class PlateReader {
 public:
  /// Throws if the cascade, a format or Tesseract cannot be loaded.
  explicit PlateReader(const PlatesParameters& parameters);

  /// In 8-bit grey pixels; the surest first. A frame of a video has a `turn`.
  std::vector<Observation> read(const Array& grey, Job& job, std::optional<std::size_t> turn = {}) {
    return read_at(find(grey, job, turn), grey, job);
  }

  /// The two layers of `read`.
  PlatePlaces find(const Array& grey, Job& job, std::optional<std::size_t> turn);
  std::vector<Observation> read_at(const PlatePlaces& places, const Array& grey, Job& job) const;

 private:
  std::vector<Box> candidates(const Array& grey, Job& job, Job& rest,
                              std::optional<std::size_t> turn);
  void add_observations(const Array& grey, const std::vector<Box>& boxes,
                        std::vector<Observation>& observations, Job& job) const;

  const PlatesParameters& parameters_;
  PlateFormats formats_;
  DetectParameters detection_;
  std::deque<CascadeDetector> detectors_;  // One for each view, as each keeps its pyramid.
};

std::vector<Plate> plates_of(const std::vector<Observation>& observations);
/// The image with each plate's outline and text.
Array with_plates(const Array& image, const std::vector<Observation>& observations);
/// Each plate, seen from straight ahead.
std::vector<Array> straightened(const Array& image, const std::vector<Observation>& observations,
                                Job& job);

}  // namespace inspan
