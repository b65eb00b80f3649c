#include "image/grey.h"
#include "image/filters/description.h"
#include "image/synthetic.h"
#include "ops/catalog.h"

namespace inspan {

namespace {

ImageResult make_grey(const std::vector<Value>& inputs, const GreyParameters& parameters,
                      Job& job) {
  const auto& image = std::get<Array>(inputs[0]);
  return filter_result(visible_grey(image, job, Where::any_device), parameters.picture);
}

struct GreyDescription final : FilterDescription<GreyParameters> {
  GreyDescription()
      : FilterDescription("grey", "Turn an image into 8-bit grey", make_grey, "The grey image") {
    kernel(grey_kernel());
    layout({"image", "picture"}, DType::uint8, 2);
    samples([]() -> std::vector<Sample> {
      return {{"noise", {{"image", noise_image({67, 9, 3}, 3)}}},
              {"720p", {{"image", noise_image({1280, 720, 3}, 4)}}, false}};
    });
  }
};

}  // namespace

const Operation& grey_operation() {
  return described<GreyDescription>().operation();
}

ImageResult grey(const Array& image, const GreyParameters& parameters, const RunOptions& options) {
  return described<GreyDescription>().call({image}, parameters, options);
}

}  // namespace inspan
