#include <algorithm>

#include "core/fail.h"
#include "image/filters/description.h"
#include "image/synthetic.h"
#include "image/transforms/filtered_warp.h"
#include "image/transforms/warp.h"
#include "ops/catalog.h"

namespace inspan {

namespace {

Quad quad_of(const std::vector<double>& numbers) {
  if (numbers.size() != 8)
    fail(ErrorCode::invalid_argument, "corners must be 8 numbers, not {}", numbers.size());
  Quad quad;
  for (std::size_t at = 0; at < quad.size(); ++at)
    quad[at] = {numbers[2 * at], numbers[2 * at + 1]};
  if (is_convex(quad)) return quad;
  fail(ErrorCode::invalid_argument,
       "corners must go round a convex shape: top left, top right, bottom right, bottom left");
}

Homography inverse_of(const std::vector<double>& numbers) {
  if (numbers.size() != 6 && numbers.size() != 9)
    fail(ErrorCode::invalid_argument, "matrix must be 6 or 9 numbers, not {}", numbers.size());
  Homography forward;
  std::ranges::copy(numbers, forward.cells.begin());
  if (const auto inverse = forward.inverse()) return *inverse;
  fail(ErrorCode::invalid_argument, "matrix has no inverse");
}

ImageResult project(const std::vector<Value>& inputs, const WarpParameters& parameters, Job& job) {
  if (parameters.matrix.empty() == parameters.corners.empty())
    fail(ErrorCode::invalid_argument, "warp needs either matrix or corners");
  const auto& image = std::get<Array>(inputs[0]);
  const ImageSize given = image_size(image.shape());
  const bool has_corners = parameters.matrix.empty();
  const Size size =
      parameters.size.value_or(has_corners ? natural_size(quad_of(parameters.corners))
                                           : Size{static_cast<std::int32_t>(given.width),
                                                  static_cast<std::int32_t>(given.height)});
  const Homography to_source = has_corners ? Homography::onto(quad_of(parameters.corners), size)
                                           : inverse_of(parameters.matrix);
  if (size.width > 0 && size.height > 0 && !to_source.inverse())
    fail(ErrorCode::invalid_argument, "the numbers are too large or too small to warp by");
  const auto fill =
      parameters.extend ? std::nullopt : std::optional(static_cast<std::uint8_t>(parameters.fill));
  if (size.width > 0 && size.height > 0) {
    Shape shape = image.shape();
    shape[0] = static_cast<std::size_t>(size.height);
    shape[1] = static_cast<std::size_t>(size.width);
    job.announce(image.dtype(), shape);
  }
  return filter_result(resampled(image, to_source, size, fill, job), parameters.picture);
}

struct WarpDescription final : FilterDescription<WarpParameters> {
  WarpDescription()
      : FilterDescription("warp", "Turn, scale or straighten an image", project,
                          "The warped image") {
    using P = WarpParameters;
    setting("matrix", &P::matrix, Parameter::Kind::reals,
            "The rows of a 2 x 3 or 3 x 3 matrix, from the image to the result");
    setting("corners", &P::corners, Parameter::Kind::reals,
            "Instead, x and y of four points that become the result's corners, clockwise from the "
            "top left");
    setting("size", &P::size, Parameter::Kind::size,
            "Of the result; automatic means the image's, or the distances between the corners");
    number("fill", &P::fill, 0, 255, "The level beyond the image");
    flag("extend", &P::extend, "Instead, repeat its border");
    kernel(warp_kernel());
    example({{"image", "@photo.jpg"}, {"corners", "20,10,300,30,280,200,10,180"}});
    samples([]() -> std::vector<Sample> {
      const std::vector<double> matrix = {0.9, 0.2, -3, -0.1, 1.1, 2.5, 1e-4, -2e-4, 1};
      return {
          {"colour",
           {{"image", noise_image({53, 12, 3}, 12)}, {"matrix", matrix}, {"extend", true}}},
          {"360p",
           {{"image", noise_image({640, 360}, 13)}, {"matrix", matrix}, {"fill", std::int64_t{9}}},
           false}};
    });
  }
};

}  // namespace

const Operation& warp_operation() {
  return described<WarpDescription>().operation();
}

ImageResult warp(const Array& image, const WarpParameters& parameters, const RunOptions& options) {
  return described<WarpDescription>().call({image}, parameters, options);
}

}  // namespace inspan
