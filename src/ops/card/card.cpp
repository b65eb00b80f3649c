#include "ops/card/card.h"

#include "draw/picture_size.h"
#include "image/grey.h"
#include "image/kinds.h"
#include "image/overlay.h"
#include "image/synthetic.h"
#include "image/transforms/filtered_warp.h"
#include "image/transforms/warp.h"
#include "ops/card/exposure.h"
#include "ops/card/finder.h"
#include "schema/description.h"

namespace inspan {

Values fields_of(const Card& card) {
  std::vector<double> corners;
  for (const auto [x, y] : card.corners) corners.insert(corners.end(), {x, y});
  return {{"corners", Array::copy(corners, {4, 2})},
          {"confidence", card.confidence},
          {"centre", Array::copy(std::array{card.centre.x, card.centre.y}, {2})},
          {"angle", card.angle}};
}

namespace {

/// Each outline, with a dot on its first corner and its centre.
Array drawn(const Array& image, const std::vector<Card>& cards, std::optional<Size> size,
            Job& job) {
  Overlay overlay(image, size, job);
  Canvas& canvas = overlay.canvas;
  const double pen = canvas.default_thickness();
  for (const Card& card : cards) {
    overlay.draw_outline(card.corners, {32, 255, 32}, 1.5);
    for (const Point dot : {overlay.place(card.corners[0]), overlay.place(card.centre)})
      canvas.draw_line(dot - Point{2 * pen, 0}, dot + Point{2 * pen, 0}, {255, 32, 32}, 4 * pen);
  }
  return std::move(canvas).finish();
}

CardResult find_in(const std::vector<Value>& inputs, const CardParameters& parameters, Job& job) {
  check_picture_size(parameters.picture_size);
  const Array image = visible(std::get<Array>(inputs[0]));
  CardResult result;
  if (parameters.size)
    check_image_size(static_cast<std::size_t>(parameters.size->width),
                     static_cast<std::size_t>(parameters.size->height));
  if (parameters.background) {
    const auto [alike, background] =
        with_background(std::get<Array>(inputs[0]), *parameters.background, job);
    result.cards = find_cards(alike, background, parameters, job);
  } else {
    result.cards = find_cards(image, std::nullopt, parameters, job);
  }
  if (parameters.rectified) {
    std::vector<Array>& images = result.rectified.emplace();
    for (const Card& card : result.cards) {
      const Size size = parameters.size.value_or(natural_size(card.corners));
      Quad corners = card.corners;
      // A card that stands on end is turned to fit the size that was asked for.
      const Size seen = natural_size(corners);
      if (std::int64_t{size.width - size.height} * (seen.width - seen.height) < 0)
        std::ranges::rotate(corners, corners.begin() + (card.angle > 0 ? 1 : 3));
      images.push_back(resampled(std::get<Array>(inputs[0]), Homography::onto(corners, size), size,
                                 std::nullopt, job));
    }
  }
  if (parameters.picture) result.picture = drawn(image, result.cards, parameters.picture_size, job);
  return result;
}

std::vector<Sample> card_samples() {
  Canvas canvas(patchwork({1280, 720, 3}, 1));
  canvas.fill({300, 200, 510, 300}, {250, 245, 235});
  return {{"720p",
           {{"image", std::move(canvas).finish()}, {"background", patchwork({1280, 720, 3}, 1)}},
           false}};
}

struct CardDescription final : Description<CardParameters, CardResult> {
  CardDescription() : Description("card", "Find cards in an image, and straighten them", find_in) {
    using P = CardParameters;
    using R = CardResult;
    using Kind = Output::Kind;
    input("image", kImage, kImageFormats);

    setting("background", &P::background, kImage,
            "The same view without the card; only what differs from it is searched");
    number("min_area", &P::min_area, 0, 1, "The smallest card, as a share of the image");
    number("max_aspect", &P::max_aspect, 1, 20,
           "The most that one side may seem longer than the next");
    number("min_confidence", &P::min_confidence, 0, 1, "Less certain cards are left out");
    setting("size", &P::size, Parameter::Kind::size,
            "Of the rectified images; automatic means as large as each card seems");

    output(&R::cards,
           {.name = "cards",
            .kind = Kind::records,
            .help = "Largest first",
            .fields = {{"corners",
                        Kind::table,
                        "Four rows of x and y, clockwise from the top left",
                        {"x1", "y1", "x2", "y2", "x3", "y3", "x4", "y4"}},
                       {"confidence", Kind::real, "From 0 to 1"},
                       {"centre", Kind::table, "Where the diagonals cross", {"x", "y"}},
                       {"angle", Kind::real,
                        "Of the long sides: degrees clockwise from level, above -90 and up to 90"}},
            .record = "Card"});
    output_on_request(&P::rectified, &R::rectified,
                      {"rectified", kImages, "An image of each card, seen from straight ahead"});
    output_on_request(&P::picture, &R::picture,
                      {"picture", kImage, "The image with the cards outlined"});

    layout({"picture"}, DType::uint8, 3);
    setting("picture_size", &CardParameters::picture_size, Parameter::Kind::size, kPictureSizeHelp);
    limits({kImageLimit});
    example({{"image", "@photo.jpg"}, {"rectified", "true"}});
    kernel(exposure_kernel());
    samples(card_samples);
  }
};

}  // namespace

const Operation& card_operation() {
  return described<CardDescription>().operation();
}

CardResult card(const Array& image, const CardParameters& parameters, const RunOptions& options) {
  return described<CardDescription>().call({image}, parameters, options);
}

}  // namespace inspan
