#include "ops/hough/samples.h"

#include <random>

#include "core/memory/buffer.h"
#include "draw/canvas.h"

namespace inspan {
namespace {

/// Three coloured strokes, blurred at their borders as in a photograph.
Array strokes() {
  Canvas canvas(speckles(97, 61, 0, 0));
  canvas.draw_line({3, 5}, {90, 50}, {250, 200, 40}, 5);
  canvas.draw_line({20, 60}, {35, 0}, {40, 200, 250}, 3);
  canvas.draw_line({0, 40}, {96, 40}, {255, 255, 255}, 4);
  return std::move(canvas).finish();
}

Sample sample(std::string name, const Array& image, Values arguments, bool is_small = true) {
  arguments["image"] = image;
  arguments["merge"] = false;
  arguments["accumulator"] = is_small;
  return {std::move(name), std::move(arguments), is_small};
}

}  // namespace

Array speckles(std::size_t width, std::size_t height, double density, std::uint32_t seed) {
  std::mt19937 random(seed);
  Buffer<std::uint8_t> pixels(width * height);
  for (std::uint8_t& pixel : pixels.span()) {
    pixel = static_cast<double>(random()) < density * 0x1p32 ? 255 : 0;
  }
  return std::move(pixels).into_array({height, width});
}

std::vector<Sample> hough_samples() {
  const Array full_hd = speckles(1920, 1080, 0.065, 5);
  return {
      sample("one pixel", speckles(1, 1, 1, 0), {{"angles", 4}, {"threshold", 0}}),
      sample("black", speckles(40, 30, 0, 0), {{"angles", 8}, {"threshold", 0}}),
      sample("photograph", strokes(), {{"angles", 30}, {"threshold", 20}, {"canny_high", 100}}),
      sample("odd sizes", speckles(67, 45, 0.2, 1),
             {{"angles", 37}, {"rho", 1.5}, {"threshold", 12}}),
      sample("angle range", speckles(90, 70, 0.15, 2),
             {{"min_angle", -10}, {"max_angle", 10}, {"threshold", 12}}),
      sample("fine bins", speckles(400, 9, 0.1, 3),
             {{"angles", 6}, {"rho", 0.05}, {"threshold", 2}}),
      sample("all white", speckles(641, 479, 1, 0), {{"threshold", 500}}, false),
      sample("1080p, 180 angles", full_hd, {{"threshold", 130}}, false),
      sample("1080p, 720 angles", full_hd, {{"angles", 720}, {"threshold", 140}}, false),
  };
}

}  // namespace inspan
