#include "image/filters/compare.h"
#include "image/filters/description.h"
#include "image/grey.h"
#include "image/kinds.h"
#include "image/synthetic.h"
#include "ops/catalog.h"

namespace inspan {

namespace {

ImageResult subtract_background(const std::vector<Value>& inputs,
                                const SubtractParameters& parameters, Job& job) {
  const auto [image, background] =
      with_background(std::get<Array>(inputs[0]), std::get<Array>(inputs[1]), job);
  return filter_result(difference(image, background, parameters.absolute, job), parameters.picture);
}

struct SubtractDescription final : FilterDescription<SubtractParameters> {
  SubtractDescription()
      : FilterDescription("subtract", "Take a background from an image", subtract_background,
                          "The difference; in colour if both are") {
    input("background", kImage, "An image of the same size");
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

}  // namespace

const Operation& subtract_operation() {
  return described<SubtractDescription>().operation();
}

ImageResult subtract_image(const Array& image, const Array& background,
                           const SubtractParameters& parameters, const RunOptions& options) {
  return described<SubtractDescription>().call({image, background}, parameters, options);
}

}  // namespace inspan
