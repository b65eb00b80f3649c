// The stages that turn an image into an image.

#include <algorithm>

#include "core/fail.h"
#include "inspan/stages.h"
#include "ops/catalog.h"
#include "ops/description.h"
#include "ops/image/canny.h"
#include "ops/image/compare.h"
#include "ops/image/gaussian.h"
#include "ops/image/gradients.h"
#include "ops/image/grey.h"
#include "ops/image/made_up.h"
#include "ops/image/warp.h"

namespace inspan {
namespace {

using Inputs = std::vector<Value>;

template <class Parameters, class Outputs = ImageResult>
class Filter : public Description<Parameters, Outputs> {
 protected:
  using Body = typename Description<Parameters, Outputs>::Body;

  Filter(const char* name, const char* summary, Body body, const char* gives)
      : Description<Parameters, Outputs>(name, summary, body) {
    this->input("image", Input::Kind::image, kImageFormats);
    this->template output<Array>(&Outputs::image, {"image", Output::Kind::image, gives});
    this->template output_on_request<Array>(&Parameters::picture, &Outputs::picture,
                                            {"picture", Output::Kind::image, "The same image"});
    this->limits({kImageLimit});
    this->example({{"image", "@photo.jpg"}});
  }
  ~Filter() = default;
};

ImageResult result_of(const Array& image, bool is_drawn) {
  return {{}, image, is_drawn ? image : Array()};
}

/// An image that comes through unchanged must not be the caller's own memory.
Array apart_from(const Array& given, const Array& image) {
  return image.bytes().data() == given.bytes().data()
             ? Array::copy(image.values<std::uint8_t>(), image.shape())
             : image;
}

ImageResult make_grey(const Inputs& inputs, const GreyParameters& parameters, Job& job) {
  const auto& image = std::get<Array>(inputs[0]);
  return result_of(apart_from(image, visible_grey(image, job, Where::any_device)),
                   parameters.picture);
}

struct GreyDescription final : Filter<GreyParameters> {
  GreyDescription() : Filter("grey", "Turn an image into 8-bit grey", make_grey, "The grey image") {
    kernel(grey_kernel());
    samples([]() -> std::vector<Sample> {
      return {{"noise", {{"image", noise_image({67, 9, 3}, 3)}}},
              {"720p", {{"image", noise_image({1280, 720, 3}, 4)}}, false}};
    });
  }
};

ImageResult take_away(const Inputs& inputs, const SubtractParameters& parameters, Job& job) {
  const auto [image, background] =
      with_background(std::get<Array>(inputs[0]), std::get<Array>(inputs[1]), job);
  return result_of(difference(image, background, parameters.absolute, job), parameters.picture);
}

struct SubtractDescription final : Filter<SubtractParameters> {
  SubtractDescription()
      : Filter("subtract", "Take a background from an image", take_away,
               "The difference; in colour if both are") {
    input("background", Input::Kind::image, "An image of the same size");
    flag("absolute", &SubtractParameters::absolute,
         "Count what is darker than the background too; otherwise that is 0");
    kernel(compare_kernel());
    example({{"image", "@photo.jpg"}, {"background", "@empty.jpg"}});
    samples([]() -> std::vector<Sample> {
      const auto pair = [](const ImageSize& size, bool is_absolute) -> Values {
        return {{"image", noise_image(size, 5)},
                {"background", noise_image(size, 6)},
                {"absolute", is_absolute}};
      };
      return {{"clipped", pair({67, 9}, false)}, {"720p", pair({1280, 720, 3}, true), false}};
    });
  }
};

ThresholdResult part_levels(const Inputs& inputs, const ThresholdParameters& parameters, Job& job) {
  constexpr int kMarginOverNoise = 8;
  const Array image = visible_grey(std::get<Array>(inputs[0]), job, Where::any_device);
  if (parameters.local) {
    const auto margin = static_cast<int>(parameters.level.value_or(-kMarginOverNoise));
    const Array around = gaussian_blur(image, *parameters.local, job);
    return {
        result_of(above_image(image, around, margin, parameters.invert, job), parameters.picture),
        margin};
  }
  if (parameters.level.value_or(0) < 0)
    fail(ErrorCode::invalid_argument, "level may be below 0 only with local");
  const int level =
      parameters.level ? static_cast<int>(*parameters.level) : parting_level(image, job);
  return {result_of(above_level(image, level, parameters.invert, job), parameters.picture), level};
}

struct ThresholdDescription final : Filter<ThresholdParameters, ThresholdResult> {
  ThresholdDescription()
      : Filter("threshold", "Part an image into black and white", part_levels,
               "255 where the grey is above the level, else 0") {
    using P = ThresholdParameters;
    number("level", &P::level, -255, 255, "Automatic means Otsu's level, or -8 with local");
    number("local", &P::local, 0.1, kLargestSigma,
           "For uneven light: count the level from the image blurred with this sigma");
    flag("invert", &P::invert, "Swap black and white");
    output(&ThresholdResult::level, {"level", Output::Kind::integer, "The level that was used"});
    samples([]() -> std::vector<Sample> {
      return {{"local", {{"image", patchwork({67, 9}, 7)}, {"local", 1.5}, {"invert", true}}},
              {"720p", {{"image", patchwork({1280, 720}, 8)}}, false}};
    });
  }
};

ImageResult smooth(const Inputs& inputs, const BlurParameters& parameters, Job& job) {
  return result_of(gaussian_blur(visible(std::get<Array>(inputs[0])), parameters.sigma, job),
                   parameters.picture);
}

struct BlurDescription final : Filter<BlurParameters> {
  BlurDescription()
      : Filter("blur", "Smooth an image with a Gaussian", smooth, "The blurred image") {
    number("sigma", &BlurParameters::sigma, 0.1, kLargestSigma, "In pixels");
    kernel(blur_kernel());
    samples([]() -> std::vector<Sample> {
      return {{"colour", {{"image", noise_image({37, 9, 3}, 9)}}},
              {"720p", {{"image", noise_image({1280, 720}, 10)}, {"sigma", 3.3}}, false}};
    });
  }
};

ImageResult trace(const Inputs& inputs, const EdgesParameters& parameters, Job& job) {
  if (parameters.low && parameters.high && *parameters.low > *parameters.high) {
    fail(ErrorCode::invalid_argument, "low ({}) is above high ({})", *parameters.low,
         *parameters.high);
  }
  const Array image = visible_grey(std::get<Array>(inputs[0]), job, Where::any_device);
  return result_of(canny(image, parameters.low, parameters.high, job, Where::any_device),
                   parameters.picture);
}

struct EdgesDescription final : Filter<EdgesParameters> {
  EdgesDescription()
      : Filter("edges", "Trace an image's edges, by Canny's method", trace,
               "255 on the edges, else 0") {
    number("low", &EdgesParameters::low, 0, kMaxGradient, "Gradient above which an edge continues");
    number("high", &EdgesParameters::high, 0, kMaxGradient, "Gradient above which an edge starts");
    kernel(ridges_kernel());
    samples([]() -> std::vector<Sample> {
      const auto of = [](const ImageSize& size) -> Values {
        return {
            {"image", patchwork(size, 11)}, {"low", std::int64_t{30}}, {"high", std::int64_t{80}}};
      };
      return {{"patches", of({35, 9})}, {"360p", of({640, 360}), false}};
    });
  }
};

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

ImageResult project(const Inputs& inputs, const WarpParameters& parameters, Job& job) {
  if (parameters.matrix.empty() == parameters.corners.empty())
    fail(ErrorCode::invalid_argument, "warp needs either matrix or corners");
  const Array image = visible(std::get<Array>(inputs[0]));
  const bool has_corners = parameters.matrix.empty();
  const Size size =
      parameters.size.value_or(has_corners ? natural_size(quad_of(parameters.corners))
                                           : Size{static_cast<std::int32_t>(image.shape()[1]),
                                                  static_cast<std::int32_t>(image.shape()[0])});
  const Homography to_source = has_corners ? Homography::onto(quad_of(parameters.corners), size)
                                           : inverse_of(parameters.matrix);
  if (size.width > 0 && size.height > 0 && !to_source.inverse())
    fail(ErrorCode::invalid_argument, "the numbers are too large or too small to warp by");
  const auto fill =
      parameters.extend ? std::nullopt : std::optional(static_cast<std::uint8_t>(parameters.fill));
  return result_of(warped(image, to_source, size, fill, job), parameters.picture);
}

struct WarpDescription final : Filter<WarpParameters> {
  WarpDescription()
      : Filter("warp", "Turn, scale or straighten an image", project, "The warped image") {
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

const Operation& grey_operation() {
  return described<GreyDescription>().operation();
}
const Operation& subtract_operation() {
  return described<SubtractDescription>().operation();
}
const Operation& threshold_operation() {
  return described<ThresholdDescription>().operation();
}
const Operation& blur_operation() {
  return described<BlurDescription>().operation();
}
const Operation& edges_operation() {
  return described<EdgesDescription>().operation();
}
const Operation& warp_operation() {
  return described<WarpDescription>().operation();
}

ImageResult grey(const Array& image, const GreyParameters& parameters, const RunOptions& options) {
  return described<GreyDescription>().call({image}, parameters, options);
}

ImageResult subtract_image(const Array& image, const Array& background,
                           const SubtractParameters& parameters, const RunOptions& options) {
  return described<SubtractDescription>().call({image, background}, parameters, options);
}

ThresholdResult threshold(const Array& image, const ThresholdParameters& parameters,
                          const RunOptions& options) {
  return described<ThresholdDescription>().call({image}, parameters, options);
}

ImageResult blur(const Array& image, const BlurParameters& parameters, const RunOptions& options) {
  return described<BlurDescription>().call({image}, parameters, options);
}

ImageResult edges(const Array& image, const EdgesParameters& parameters,
                  const RunOptions& options) {
  return described<EdgesDescription>().call({image}, parameters, options);
}

ImageResult warp(const Array& image, const WarpParameters& parameters, const RunOptions& options) {
  return described<WarpDescription>().call({image}, parameters, options);
}

}  // namespace inspan
