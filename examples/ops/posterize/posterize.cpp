// A whole operation, for docs/adding-an-operation.md. It keeps the top bits of each sample.

#include "image/grey.h"
#include "image/kinds.h"
#include "image/row_task.h"
#include "image/synthetic.h"
#include "ops/catalog.h"
#include "schema/description.h"

namespace inspan {
namespace {

struct PosterizeParameters {
  std::int64_t bits = 3;
};

struct PosterizeResult : Result {
  Array image;
};

constexpr KernelSource kKernel = {
    "posterize/posterize.cl",
#include "ops/posterize/posterize.cl.inc"
};

RowStage posterizing(const Array& image, std::int64_t bits) {
  const std::size_t row = image.size() / image.shape()[0];
  const auto mask = static_cast<std::uint8_t>(0xFF00 >> bits);
  return {.name = "posterize",
          .kernel = kKernel,
          .known_answers = [] { return tasks_of({posterizing(noise_image({270, 2}, 1), 3)}); },
          .shape = image.shape(),
          .seconds_per_element = 0.05e-9,
          .sliced = {image},
          .numbers = {word(row), word(mask)},
          .on_cpu =
              [=](Range rows, std::uint8_t* result, SimdTarget /*simd*/) {
                const auto samples = image.values<std::uint8_t>();
                for (std::size_t at = rows.begin * row; at < rows.end * row; ++at)
                  result[at] = samples[at] & mask;
              }};
}

PosterizeResult posterize(const std::vector<Value>& inputs, const PosterizeParameters& parameters,
                          Job& job) {
  return {{}, run_stage(posterizing(visible(std::get<Array>(inputs[0])), parameters.bits), job)};
}

struct PosterizeDescription final : Description<PosterizeParameters, PosterizeResult> {
  PosterizeDescription() : Description("posterize", "Reduce an image's levels", posterize) {
    input("image", kImage, kImageFormats);
    number("bits", &PosterizeParameters::bits, 1, 8, "Those that are kept of each sample");
    output(&PosterizeResult::image, {"image", kImage, "The image"});
    kernel(kKernel);
    limits({kImageLimit});
    example({{"image", "@photo.jpg"}, {"bits", "2"}});
    samples([]() -> std::vector<Sample> {
      return {{"noise", {{"image", noise_image({67, 9, 3}, 2)}}}};
    });
  }
};

}  // namespace

const Operation& posterize_operation() {
  return described<PosterizeDescription>().operation();
}

}  // namespace inspan
