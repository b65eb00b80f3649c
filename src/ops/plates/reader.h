#pragma once

#include <memory>

#include "core/job.h"
#include "image/geometry.h"
#include "image/overlay.h"
#include "inspan/plates.h"
#include "ops/plates/decoding.h"

namespace inspan {

struct Observation {
  Plate plate;
  Quad corners;
  Votes votes;
};

/// Where plates are suspected. Tesseract's second list is of the negative; the network's is of
/// places that it examines only while it has found no plate.
using PlatePlaces = std::array<std::vector<Box>, 2>;

/// Finds and reads plates in any number of images. Any thread may call it.
class PlateReader {
 public:
  PlateReader() = default;
  PlateReader(const PlateReader&) = delete;
  PlateReader& operator=(const PlateReader&) = delete;
  virtual ~PlateReader() = default;

  /// As the parameter `reader` has it.
  [[nodiscard]] virtual const char* name() const = 0;

  /// In an 8-bit image and the same in grey; the surest first. A frame of a video has a `turn`.
  std::vector<Observation> read(const Array& image8, const Array& grey, Job& job,
                                std::optional<std::size_t> turn = {}) {
    return read_at(find(grey, job, turn), image8, grey, job);
  }

  /// The two layers of `read`.
  virtual PlatePlaces find(const Array& grey, Job& job, std::optional<std::size_t> turn) = 0;
  virtual std::vector<Observation> read_at(const PlatePlaces& places, const Array& image8,
                                           const Array& grey, Job& job) const = 0;
};

/// Each throws if a format is wrong, or what it needs is not installed. Where the first has to take
/// Tesseract by itself, it warns of that.
std::unique_ptr<PlateReader> plate_reader(const PlatesParameters& parameters, Job& job);
std::unique_ptr<PlateReader> network_reader(const PlatesParameters& parameters);
std::unique_ptr<PlateReader> tesseract_reader(const PlatesParameters& parameters);

/// For the stages after the search, which rank below it under the policy "priority".
Job::PartOf one_rank_below(Job& job);
/// Its part that lies in the image.
Box bounds_of(const Quad& quad, const Box& image);
/// Fences, grilles and pillars read as a few signs.
bool reads_like_fence(std::string_view text);
void sort_observations(std::vector<Observation>& observations);

std::vector<Plate> plates_of(const std::vector<Observation>& observations);
/// The image with each plate's outline and text.
Array with_plates(const Array& image, const std::vector<Observation>& observations,
                  std::optional<Size> size, Overlay::Of kind, Job& job);
/// Each plate, seen from straight ahead.
std::vector<Array> straightened(const Array& image, const std::vector<Observation>& observations,
                                Job& job);

}  // namespace inspan
