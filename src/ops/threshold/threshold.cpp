#include "core/fail.h"
#include "image/filters/compare.h"
#include "image/filters/description.h"
#include "image/filters/gaussian.h"
#include "image/grey.h"
#include "image/synthetic.h"
#include "ops/catalog.h"

namespace inspan {

namespace {

ThresholdResult apply_threshold(const std::vector<Value>& inputs,
                                const ThresholdParameters& parameters, Job& job) {
  constexpr int kMarginOverNoise = 8;
  const Array image = visible_grey(std::get<Array>(inputs[0]), job, Where::any_device);
  if (parameters.local) {
    const auto margin = static_cast<int>(parameters.level.value_or(-kMarginOverNoise));
    const Array around = gaussian_blur(image, *parameters.local, job);
    return {filter_result(above_image(image, around, margin, parameters.invert, job),
                          parameters.picture),
            margin};
  }
  if (parameters.level.value_or(0) < 0)
    fail(ErrorCode::invalid_argument, "level may be below 0 only with local");
  const int level = parameters.level ? static_cast<int>(*parameters.level) : otsu_level(image, job);
  return {filter_result(above_level(image, level, parameters.invert, job), parameters.picture),
          level};
}

struct ThresholdDescription final : FilterDescription<ThresholdParameters, ThresholdResult> {
  ThresholdDescription()
      : FilterDescription("threshold", "Part an image into black and white", apply_threshold,
                          "255 where the grey is above the level, else 0") {
    using P = ThresholdParameters;
    number("level", &P::level, -255, 255, "Automatic means Otsu's level, or -8 with local");
    number("local", &P::local, 0.1, kLargestSigma,
           "For uneven light: count the level from the image blurred with this sigma");
    flag("invert", &P::invert, "Swap black and white");
    output(&ThresholdResult::level, {"level", Output::Kind::integer, "The level that was used"});
    layout({"image", "picture"}, DType::uint8, 2);
    samples([]() -> std::vector<Sample> {
      return {{"local", {{"image", patchwork({67, 9}, 7)}, {"local", 1.5}, {"invert", true}}},
              {"720p", {{"image", patchwork({1280, 720}, 8)}}, false}};
    });
  }
};

}  // namespace

const Operation& threshold_operation() {
  return described<ThresholdDescription>().operation();
}

ThresholdResult threshold(const Array& image, const ThresholdParameters& parameters,
                          const RunOptions& options) {
  return described<ThresholdDescription>().call({image}, parameters, options);
}

}  // namespace inspan
