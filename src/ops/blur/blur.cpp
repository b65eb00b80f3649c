#include "image/filters/deep_gaussian.h"
#include "image/filters/description.h"
#include "image/filters/gaussian.h"
#include "image/grey.h"
#include "image/synthetic.h"
#include "ops/catalog.h"

namespace inspan {

namespace {

ImageResult smooth(const std::vector<Value>& inputs, const BlurParameters& parameters, Job& job) {
  const auto& image = std::get<Array>(inputs[0]);
  return filter_result(
      is_deep(image) && !is_shallow_in_deep_type(image)
          ? deep_gaussian_blur(Levels({&image, 1}).without_alpha(image), parameters.sigma, job)
          : gaussian_blur(visible(image), parameters.sigma, job),
      parameters.picture);
}

struct BlurDescription final : FilterDescription<BlurParameters> {
  BlurDescription()
      : FilterDescription("blur", "Smooth an image with a Gaussian", smooth, "The blurred image") {
    number("sigma", &BlurParameters::sigma, 0.1, kLargestSigma, "In pixels");
    kernel(blur_kernel());
    samples([]() -> std::vector<Sample> {
      return {{"colour", {{"image", noise_image({37, 9, 3}, 9)}}},
              {"720p", {{"image", noise_image({1280, 720}, 10)}, {"sigma", 3.3}}, false}};
    });
  }
};

}  // namespace

const Operation& blur_operation() {
  return described<BlurDescription>().operation();
}

ImageResult blur(const Array& image, const BlurParameters& parameters, const RunOptions& options) {
  return described<BlurDescription>().call({image}, parameters, options);
}

}  // namespace inspan
