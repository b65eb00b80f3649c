#include <algorithm>

#include "core/fail.h"
#include "core/text.h"
#include "image/grey.h"
#include "image/kinds.h"
#include "image/synthetic.h"
#include "image/transforms/shrink.h"
#include "ops/catalog.h"
#include "ops/stitch/blend.h"
#include "ops/stitch/drift.h"
#include "ops/stitch/turn.h"
#include "schema/description.h"

namespace inspan {
namespace {

constexpr std::size_t kMaxImages = 1000;

/// Empty if the images fit by a shift, or do not overlap at all.
std::string misfit_of(ImagePyramid& first, ImagePyramid& second, const Join& best,
                      const StitchParameters& parameters, Job& job) {
  const bool is_found = best.confidence >= parameters.min_confidence && !best.rival;
  const Drift drift = drift_at(first, second, best.shift, job);
  const double tolerance = parameters.max_drift.value_or(drift.tolerance);
  if (is_found && !drift.is_unknown && drift.pixels <= tolerance) return "";
  const std::optional<Turn> turn = find_turn(first, second, job);
  const double pixels = std::max(is_found ? drift.pixels : 0, turn ? turn->drift : 0);
  if (pixels <= tolerance) return "";
  std::vector<std::string> needs;
  if (turn && std::abs(turn->degrees) >= 0.15)
    needs.push_back(fmt::format("turning by {:.1f} degrees {}", std::abs(turn->degrees),
                                turn->degrees > 0 ? "clockwise" : "anticlockwise"));
  if (turn && std::abs(turn->scale - 1) >= 0.01)
    needs.push_back(fmt::format("scaling by {:.2f}", turn->scale));
  if (turn && turn->has_parallax) needs.emplace_back("another point of view");
  return fmt::format(
      "the second needs {}; stitch only shifts, and would double their detail by {:.0f} pixels",
      needs.empty() ? "turning, scaling or another point of view" : join(needs, " and "),
      std::ceil(pixels));
}

/// `number` is that of the second image, from 1.
Join checked_join(ImagePyramid& first, ImagePyramid& second, std::size_t number,
                  const StitchParameters& parameters, Job& job) {
  const std::optional<Join> join = find_join(first, second, parameters, job);
  const std::string both = fmt::format("images {} and {}", number - 1, number);
  if (!join) {
    fail(ErrorCode::bad_input, "{} cannot overlap by {} of the smaller one; lower min_overlap",
         both, parameters.min_overlap);
  }
  if (const std::string misfit = misfit_of(first, second, *join, parameters, job);
      !misfit.empty()) {
    if (parameters.min_confidence > 0) {
      fail(
          ErrorCode::bad_input, "{} overlap, but {}{}", both, misfit,
          join->confidence >= parameters.min_confidence ? ". A larger max_drift accepts that" : "");
    }
    job.warn(fmt::format("{} overlap, but {}", both, misfit));
  }
  if (join->confidence < parameters.min_confidence) {
    fail(ErrorCode::bad_input,
         "{} do not seem to overlap: the best shift, {},{}, has a confidence of {:.2f}, and "
         "min_confidence is {}",
         both, join->shift.x, join->shift.y, join->confidence, parameters.min_confidence);
  }
  if (!join->rival) return *join;
  const std::string doubt =
      fmt::format("{} fit at the shift {},{}, and nearly as well at {},{}", both, join->shift.x,
                  join->shift.y, join->rival->x, join->rival->y);
  if (parameters.min_confidence > 0)
    fail(ErrorCode::bad_input,
         "{}; raise min_overlap, or set min_confidence to 0 to take the first", doubt);
  job.warn(doubt);
  return *join;
}

StitchResult join_all(const std::vector<Value>& inputs, const StitchParameters& parameters,
                      Job& job) {
  std::vector<Array> images = {std::get<Array>(inputs[0]), std::get<Array>(inputs[1])};
  if (const auto* more = std::get_if<std::vector<Array>>(&inputs[2]))
    images.insert(images.end(), more->begin(), more->end());
  if (images.size() > kMaxImages)
    fail(ErrorCode::too_large, "{} images are more than the limit of {}", images.size(),
         kMaxImages);
  const std::vector<Array> given = std::exchange(images, visible_alike(images));

  std::vector<Shift> places(1);
  std::vector<std::int32_t> positions = {0, 0};
  std::vector<double> confidences = {1};
  ImagePyramid before(to_grey(images[0], job, Where::any_device));
  for (std::size_t at = 1; at < images.size(); ++at) {
    ImagePyramid next(to_grey(images[at], job, Where::any_device));
    const Join join = checked_join(before, next, at + 1, parameters, job);
    places.push_back({places.back().x + join.shift.x, places.back().y + join.shift.y});
    positions.insert(positions.end(), {places.back().x, places.back().y});
    confidences.push_back(join.confidence);
    before = std::move(next);
  }
  StitchResult result;
  result.positions = Array::copy(positions, {images.size(), 2});
  result.confidences = Array::copy(confidences, {images.size()});
  result.shift = Array::copy(std::array{places[1].x, places[1].y}, {2});
  result.confidence = std::ranges::min(confidences);
  const auto keeps_depth = [](const Array& image) {
    return image.dtype() == DType::int32 && image.shape() == image_size(image.shape()).shape() &&
           !image_size(image.shape()).has_alpha() && is_16bit(image);
  };
  if (parameters.picture)
    result.picture = blended(std::ranges::all_of(given, keeps_depth) ? given : images, places,
                             parameters.exposure, job);
  return result;
}

std::vector<Sample> stitch_samples() {
  const auto cut = [](const ImageSize& size, std::uint32_t right, std::uint32_t up) -> Values {
    return {{"left", patchwork(size, 1, 0, up)},
            {"right", patchwork(size, 1, right, 0)},
            {"exposure", false},
            {"min_overlap", 0.5},
            {"min_confidence", 0.0}};
  };
  return {{"tiny", cut({9, 5}, 2, 1)}, {"360p", cut({640, 360, 3}, 201, 33), false}};
}

struct StitchDescription final : Description<StitchParameters, StitchResult> {
  StitchDescription() : Description("stitch", "Join overlapping images into one", join_all) {
    using P = StitchParameters;
    using R = StitchResult;
    using Kind = Output::Kind;
    input("left", kImage, kImageFormats);
    input("right", kImage, "An image that overlaps it, on any side");
    optional_input("more", kImages, "Further images, each of which overlaps the one before");

    number("min_overlap", &P::min_overlap, 0.01, 1,
           "The least overlap, as a share of the smaller image");
    number("min_confidence", &P::min_confidence, 0, 1, "Images that match less well are refused");
    number(
        "max_drift", &P::max_drift, 0, 1e9,
        "Pixels by which detail may be doubled; automatic means a thousandth of the overlap, or 2");
    flag("exposure", &P::exposure,
         "Allow for different exposures; otherwise the grey levels count as they are");
    flag("exhaustive", &P::exhaustive, "Try every shift at full size, which is very slow");

    output(&R::positions,
           whole_table("positions", "Each image's top left corner, in the first one's coordinates",
                       {"x", "y"}));
    output(&R::confidences, {"confidences",
                             Kind::table,
                             "Of each image's join with the one before; 1 for the first",
                             {"confidence"}});
    output(&R::shift, {.name = "shift",
                       .kind = kArray,
                       .help = "x and y of the second image's top left corner",
                       .dtype = DType::int32});
    output(&R::confidence,
           {"confidence", Kind::real,
            "Of the weakest join: near 1 for the same view, near 0 for unrelated ones"});
    output_on_request(&P::picture, &R::picture,
                      {"picture", kImage, "The images, blended into one"});

    kernel(differences_kernel());
    kernel(shrink_kernel());
    layout({"shift"}, DType::int32, 1);
    limits({kImageLimit, "So has the picture", "There are at most 1,000 images"});
    example({{"left", "@left.jpg"}, {"right", "@right.jpg"}, {"picture", "true"}});
    samples(stitch_samples);
  }
};

}  // namespace

const Operation& stitch_operation() {
  return described<StitchDescription>().operation();
}

StitchResult stitch(const Array& left, const Array& right, const StitchParameters& parameters,
                    const RunOptions& options) {
  return stitch(std::vector{left, right}, parameters, options);
}

StitchResult stitch(const std::vector<Array>& images, const StitchParameters& parameters,
                    const RunOptions& options) {
  if (images.size() < 2)
    fail(ErrorCode::invalid_argument, "stitch needs two images or more, not {}", images.size());
  return described<StitchDescription>().call(
      {images[0], images[1], std::vector(images.begin() + 2, images.end())}, parameters, options);
}

}  // namespace inspan
