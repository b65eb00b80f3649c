#include <algorithm>

#include "draw/picture_size.h"
#include "image/components/connected_components.h"
#include "image/filters/compare.h"
#include "image/kinds.h"
#include "image/overlay.h"
#include "image/synthetic.h"
#include "inspan/stages.h"
#include "ops/catalog.h"
#include "schema/description.h"

namespace inspan {
namespace {

Array coloured(const Array& labels) {
  Buffer<std::uint8_t> rgb(3 * labels.size(), 0);
  std::size_t at = 0;
  for (const std::int32_t label : labels.values<std::int32_t>()) {
    // Steps that share no factor with 192 keep neighbours apart, and all clear of black.
    for (const std::int32_t step : {71, 115, 157})
      rgb[at++] = label == 0 ? 0 : static_cast<std::uint8_t>(64 + label % 192 * step % 192);
  }
  return std::move(rgb).into_array({labels.shape()[0], labels.shape()[1], 3});
}

BlobsResult find_blobs(const std::vector<Value>& inputs, const BlobsParameters& parameters,
                       Job& job) {
  check_picture_size(parameters.picture_size);
  const ConnectedComponents components(nonzero_pixels(std::get<Array>(inputs[0])),
                                       parameters.diagonal, job);
  const std::vector<Blob>& all = components.blobs();
  std::vector<std::uint32_t> order;
  for (std::uint32_t at = 0; at < all.size(); ++at) {
    if (all[at].area >= parameters.min_area) order.push_back(at);
  }
  std::ranges::stable_sort(order, std::greater(), [&](std::uint32_t at) { return all[at].area; });

  std::vector<std::int32_t> boxes;
  std::vector<std::int32_t> areas;
  std::vector<double> centres;
  std::vector<std::int32_t> labels(all.size());
  for (const std::uint32_t at : order) {
    const auto& [box, area, centre] = all[at];
    boxes.insert(boxes.end(), {box.x, box.y, box.width, box.height});
    areas.push_back(area);
    centres.insert(centres.end(), {centre.x, centre.y});
    labels[at] = static_cast<std::int32_t>(areas.size());
  }
  BlobsResult result;
  result.boxes = Array::copy(boxes, {order.size(), 4});
  result.areas = Array::copy(areas, {order.size()});
  result.centres = Array::copy(centres, {order.size(), 2});
  if (parameters.labels) result.labels = components.painted(labels);
  if (parameters.picture) {
    result.picture =
        Overlay(coloured(components.painted(labels)), parameters.picture_size, job).canvas.finish();
  }
  return result;
}

std::vector<Sample> blobs_samples() {
  Job job({.devices = "cpu"});
  return {{"speckles",
           {{"image", above_level(noise_image({67, 9}, 14), 120, false, job)},
            {"diagonal", false},
            {"labels", true}}},
          {"720p",
           {{"image", above_level(patchwork({1280, 720}, 15), 120, false, job)}, {"labels", true}},
           false}};
}

struct BlobsDescription final : Description<BlobsParameters, BlobsResult> {
  BlobsDescription() : Description("blobs", "Label the connected parts of a mask", find_blobs) {
    using P = BlobsParameters;
    using R = BlobsResult;
    using Kind = Output::Kind;
    input("image", kImage, "A mask, such as threshold gives: pixels that are not 0 are set");
    flag("diagonal", &P::diagonal, "Pixels that touch at a corner are connected");
    number("min_area", &P::min_area, 1, kMaxImagePixels, "Blobs of fewer pixels are left out");
    output(&R::boxes, boxes_output("boxes", "Largest blob first"));
    output(&R::areas, whole_table("areas", "In pixels", {"area"}));
    output(&R::centres,
           {"centres", Kind::table, "The mean of each blob's pixels", {"centre_x", "centre_y"}});
    output_on_request(&P::labels, &R::labels,
                      {.name = "labels",
                       .kind = kArray,
                       .help = "For each pixel, 1 for the first blob, 2 for the second..., or 0",
                       .dtype = DType::int32});
    output_on_request(&P::picture, &R::picture, {"picture", kImage, "Each blob in a colour"});
    setting("picture_size", &BlobsParameters::picture_size, Parameter::Kind::size,
            kPictureSizeHelp);
    kernel(runs_kernel());
    layout({"picture"}, DType::uint8, 3);
    layout({"labels"}, DType::int32, 2);
    limits({kImageLimit, "It has at most 10,000,000 blobs"});
    example({{"image", "@mask.png"}, {"min_area", "20"}});
    samples(blobs_samples);
  }
};

}  // namespace

const Operation& blobs_operation() {
  return described<BlobsDescription>().operation();
}

BlobsResult blobs(const Array& image, const BlobsParameters& parameters,
                  const RunOptions& options) {
  return described<BlobsDescription>().call({image}, parameters, options);
}

}  // namespace inspan
