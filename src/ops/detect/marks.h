#pragma once

#include <vector>

#include "core/job.h"
#include "image/overlay.h"
#include "inspan/array.h"
#include "inspan/detect.h"

// What was found, shown in the image. The pictures are RGB.

namespace inspan {

std::vector<Box> boxes_of(const std::vector<Detection>& found);

/// With their labels, if they have any.
Array with_outlines(const Array& image, const std::vector<Detection>& found,
                    std::optional<Size> size, Overlay::Of kind, Job& job);

/// How a box is hidden.
struct Mask {
  explicit Mask(const DetectParameters& parameters);

  std::string kind;
  double margin;  ///< On every side, in the box's own sides: a face's leaves out its chin and ears.
};
Array with_masks(const Array& image, const std::vector<Box>& boxes, const Mask& mask);
/// In 8 or 16 bits, with the image's own channels.
std::vector<Array> crops_of(const Array& image, const std::vector<Box>& boxes);

}  // namespace inspan
