#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "image/pixels.h"
#include "image/row_task.h"

namespace inspan {

KernelSource grey_kernel();

/// An 8-bit grey or RGB image as grey, with OpenCV's weights.
Array to_grey(const Array& image8, Job& job, Where where = Where::cpu);

/// Any image as a person sees it, in 8-bit grey or RGB.
Array visible(const Array& image);
/// The same for images that are compared, on one scale.
std::vector<Array> visible_alike(std::vector<Array> images);
/// In grey.
Array visible_grey(const Array& image, Job& job, Where where = Where::cpu);

/// Both on one scale, and in grey unless both have colour. Throws if their sizes differ.
std::pair<Array, Array> with_background(const Array& image, const Array& background, Job& job);

/// Spreads the levels so that each is about as common, as OpenCV's equalizeHist does.
void equalize(std::span<std::uint8_t> grey);

struct TwoLevels {
  std::uint8_t dark = 0;
  std::uint8_t bright = 0;  ///< Equal to `dark` in a uniform image.
  std::size_t bright_pixels = 0;
};

/// The levels of a grey image, unless it has more than two.
std::optional<TwoLevels> two_levels(const Array& grey, Job& job);

}  // namespace inspan
