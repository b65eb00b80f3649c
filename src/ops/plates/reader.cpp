#include "ops/plates/reader.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/boxes.h"
#include "core/system/packages.h"
#include "draw/font.h"
#include "image/grey.h"
#include "image/transforms/warp.h"

namespace inspan {

std::unique_ptr<PlateReader> plate_reader(const PlatesParameters& parameters, Job& job) {
  if (parameters.reader == "tesseract") return tesseract_reader(parameters);
  try {
    return network_reader(parameters);
  } catch (const NotInstalled& network) {
    if (parameters.reader == "network") throw;
    try {
      std::unique_ptr<PlateReader> reader = tesseract_reader(parameters);
      job.warn(fmt::format("Tesseract has read the plates; the network reads many more, but {}",
                           network.what()));
      return reader;
    } catch (const NotInstalled& tesseract) {
      fail_for_lack(
          tesseract.code(), tesseract.cause,
          fmt::format("{}. The network reads better, but {}", tesseract.remedy, network.what()));
    }
  }
}

Box bounds_of(const Quad& quad, const Box& image) {
  const auto [left, right] = std::ranges::minmax(quad, {}, &Point::x);
  const auto [top, bottom] = std::ranges::minmax(quad, {}, &Point::y);
  const auto whole = [](double place) {
    return static_cast<std::int32_t>(std::lround(std::clamp(place, -1e6, 1e6)));
  };
  return intersection(
      {whole(left.x), whole(top.y), whole(right.x - left.x), whole(bottom.y - top.y)}, image);
}

Job::PartOf one_rank_below(Job& job) {
  return {.whole = job, .threads = job.threads(), .ranks_below = 1};
}

bool reads_like_fence(std::string_view text) {
  return text.find_first_not_of("1IJLMTUW") == std::string_view::npos;
}

void sort_observations(std::vector<Observation>& observations) {
  std::ranges::stable_sort(observations, std::greater(),
                           [](const Observation& one) { return one.plate.confidence; });
}

std::vector<Plate> plates_of(const std::vector<Observation>& observations) {
  std::vector<Plate> plates(observations.size());
  std::ranges::transform(observations, plates.begin(), &Observation::plate);
  return plates;
}

Array with_plates(const Array& image, const std::vector<Observation>& observations,
                  std::optional<Size> size, Overlay::Of kind, Job& job) {
  constexpr Colour kGreen = {32, 255, 32};
  Overlay overlay(image, size, job, kind);
  Canvas& canvas = overlay.canvas;
  const Font font(9 + 9 * canvas.default_thickness());
  for (const Observation& one : observations) {
    overlay.draw_outline(one.corners, kGreen);
    draw_label(canvas, font, overlay.place(one.plate.box), one.plate.text, kGreen);
  }
  return std::move(canvas).finish();
}

std::vector<Array> straightened(const Array& image, const std::vector<Observation>& observations,
                                Job& job) {
  Job rest(one_rank_below(job));
  std::vector<Array> crops;
  for (const Observation& one : observations) {
    const Size size = natural_size(one.corners);
    crops.push_back(
        warped(visible(image), Homography::onto(one.corners, size), size, std::nullopt, rest));
  }
  return crops;
}

}  // namespace inspan
