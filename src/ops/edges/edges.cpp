#include "core/fail.h"
#include "image/edges/canny.h"
#include "image/edges/channels.h"
#include "image/edges/gradients.h"
#include "image/edges/strengths.h"
#include "image/edges/tracing.h"
#include "image/filters/description.h"
#include "image/grey.h"
#include "image/synthetic.h"
#include "ops/catalog.h"

namespace inspan {

namespace {

ImageResult trace(const std::vector<Value>& inputs, const EdgesParameters& parameters, Job& job) {
  if (parameters.low && parameters.high && *parameters.low > *parameters.high) {
    fail(ErrorCode::invalid_argument, "low ({}) is above high ({})", *parameters.low,
         *parameters.high);
  }
  const Array image = visible_grey(std::get<Array>(inputs[0]), job, Where::any_device);
  return filter_result(canny(image, parameters.low, parameters.high, job, Where::any_device),
                       parameters.picture);
}

struct EdgesDescription final : FilterDescription<EdgesParameters> {
  EdgesDescription()
      : FilterDescription("edges", "Trace an image's edges, by Canny's method", trace,
                          "255 on the edges, else 0") {
    number("low", &EdgesParameters::low, 0, kMaxGradient, "Gradient above which an edge continues");
    number("high", &EdgesParameters::high, 0, kMaxGradient, "Gradient above which an edge starts");
    kernel(ridges_kernel());
    kernel(strengths_kernel());
    kernel(hysteresis_kernel());
    kernel(channels_kernel());
    layout({"image", "picture"}, DType::uint8, 2);
    samples([]() -> std::vector<Sample> {
      const auto of = [](const ImageSize& size) -> Values {
        return {
            {"image", patchwork(size, 11)}, {"low", std::int64_t{30}}, {"high", std::int64_t{80}}};
      };
      return {{"patches", of({35, 9})}, {"360p", of({640, 360}), false}};
    });
  }
};

}  // namespace

const Operation& edges_operation() {
  return described<EdgesDescription>().operation();
}

ImageResult edges(const Array& image, const EdgesParameters& parameters,
                  const RunOptions& options) {
  return described<EdgesDescription>().call({image}, parameters, options);
}

}  // namespace inspan
