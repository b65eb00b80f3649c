#include "ops/card/finder.h"

#include <algorithm>
#include <numbers>

#include "image/components/connected_components.h"
#include "image/edges/canny.h"
#include "image/filters/compare.h"
#include "image/filters/gaussian.h"
#include "image/grey.h"
#include "image/transforms/shrink.h"
#include "ops/card/exposure.h"
#include "ops/card/hulls.h"
#include "ops/card/neighbours.h"
#include "ops/card/quad_scorer.h"

namespace inspan {
namespace {

constexpr std::size_t kWorkingSide = 560;  // Cards are sought in about this many pixels a side.
constexpr double kMinPixels = 200;         // Of a card, at that size.
constexpr int kWeakEdge = 10;
constexpr int kStrongEdge = 24;
constexpr int kMinChange = 8;  // Grey levels, from the background.

/// 255 in the blobs of change that are large enough to be part of a card.
Array foreground_of(const Array& image, const Array& background, double min_area, Job& job) {
  const Array change = to_grey(difference(image, exposed_alike(background, image, job), true, job),
                               job, Where::any_device);
  const ConnectedComponents parts(
      above_level(gaussian_blur(change, 1.2, job), kMinChange, false, job), true, job);
  std::vector<std::uint8_t> kept;
  for (const Blob& blob : parts.blobs()) kept.push_back(blob.area >= min_area / 10 ? 255 : 0);
  return stored(parts.painted(kept));
}

void add_level_quads(const Array& grey, const CardShape& shape, std::vector<Quad>& quads,
                     Job& job) {
  const ProfileScope scope(job.profiler(), "levels");
  for (const int level : {70, 100, 125, 150, 175, 200, 225})
    add_blob_quads(above_level(grey, level, false, job), shape, quads, job);
  for (const int level : {30, 50, 80})
    add_blob_quads(above_level(grey, level, true, job), shape, quads, job);
}

/// Drops those that are a part of a better one, or hold it.
std::vector<CardOutline> distinct(std::vector<CardOutline> outlines) {
  const auto lies_on = [](const CardOutline& one, const CardOutline& other) {
    return share_where(one.quad, [&](Point point) { return holds(other.quad, point); }) > 0.4;
  };
  std::ranges::stable_sort(outlines, std::greater(), &CardOutline::worth);
  std::vector<CardOutline> kept;
  for (const CardOutline& one : outlines) {
    if (std::ranges::none_of(kept, [&](const CardOutline& better) {
          return lies_on(one, better) || lies_on(better, one);
        }))
      kept.push_back(one);
  }
  return kept;
}

std::vector<Quad> quads_of_lines(const Array& image, const Array& edges, const Array& smooth,
                                 const CardShape& shape, Job& job) {
  const PixelSampler sampler(image);
  const double shortest = std::max(7.0, 0.45 * shape.shortest_side());
  return enclosed_quads(find_edge_lines(edges, smooth, sampler, shortest, job), shape, sampler,
                        job);
}

/// Texture that breaks an edge up, and blur that flattens it, matter less at half the size.
std::vector<Quad> quads_at_half_size(const Array& image, const CardShape& shape, Job& job) {
  const Array half = downscaled(image, 2, job);
  std::vector<Quad> quads =
      quads_of_lines(half, colour_canny(half, kWeakEdge, kStrongEdge, job),
                     gaussian_blur(half, 0.8, job), {shape.min_area / 4, shape.max_aspect}, job);
  quads.resize(std::min<std::size_t>(quads.size(), 16));
  for (Quad& quad : quads) {
    for (Point& corner : quad) corner = before_downscaling(corner, 2);
  }
  return quads;
}

/// A card is mostly new, and what is new is likelier to be one.
void weigh_against(const Array& foreground, std::vector<CardOutline>& outlines) {
  constexpr double kOddsIfNew = 4;
  const PixelSampler mask(foreground);
  const auto pixels = foreground.values<std::uint8_t>();
  const double unchanged =
      static_cast<double>(std::ranges::count(pixels, 0)) / static_cast<double>(pixels.size());
  for (CardOutline& one : outlines) {
    const double share =
        share_where(one.quad, [&](Point point) { return mask.nearest(point)[0] > 0; });
    one.log_odds += share < 0.4 ? -HUGE_VAL : kOddsIfNew * unchanged * share * share;
  }
}

/// A side that is partly guessed leaves the outline in doubt, however much it looks like a card.
double confidence_of(const CardOutline& outline) {
  constexpr double kWholeSide = 0.85;
  const double seen = std::min(outline.weakest / kWholeSide, 1.0);
  return std::min(1 / (1 + std::exp(-outline.log_odds / 2)), 0.5 + 0.5 * seen * seen);
}

std::vector<CardOutline> outlines_in(const Array& image, const std::optional<Array>& background,
                                     const CardParameters& parameters, Job& job) {
  const ImageSize size = image_size(image.shape());
  const CardShape shape{
      std::max(kMinPixels, parameters.min_area * static_cast<double>(size.pixels())),
      parameters.max_aspect};
  Array edges = colour_canny(image, kWeakEdge, kStrongEdge, job);
  const Array smooth = gaussian_blur(image, 1, job);
  std::vector<Quad> rough;
  std::optional<Array> foreground;
  if (background) {
    foreground = foreground_of(image, *background, shape.min_area, job);
    edges = difference(edges, above_level(gaussian_blur(*foreground, 1.2, job), 0, true, job),
                       false, job);
    add_blob_quads(*foreground, shape, rough, job);
  }
  add_blob_quads(above_level(edges, 0, true, job), shape, rough, job);
  add_level_quads(to_grey(smooth, job, Where::any_device), shape, rough, job);

  const PixelSampler sampler(image);
  QuadScorer scorer(sampler, shape, job);
  scorer.score(quads_of_lines(image, edges, smooth, shape, job), false);
  scorer.score(rough, true);
  if (std::ranges::none_of(scorer.outlines,
                           [&](const CardOutline& one) { return one.log_odds > kSureOdds; })) {
    scorer.score(quads_at_half_size(image, shape, job), true);
  }
  scorer.score(scorer.resized_best(), true);

  std::vector<CardOutline> outlines = std::move(scorer.outlines);
  if (foreground) weigh_against(*foreground, outlines);
  std::erase_if(outlines, [&](const CardOutline& one) {
    return std::isinf(one.log_odds) || confidence_of(one) < parameters.min_confidence;
  });
  outlines = distinct(without_neighbours(outlines, shape, sampler));
  for (CardOutline& one : outlines) {
    const Quad whole = with_stripes(one.quad, sampler);
    if (shape.fits(whole)) one.quad = whole;
  }
  return outlines;
}

Card card_of(Quad quad, double confidence) {
  std::ranges::rotate(
      quad, std::ranges::min_element(quad, {}, [](Point corner) { return corner.x + corner.y; }));
  const Line diagonal = Line::through(quad[0], quad[2]);
  const Point across = quad[1] - quad[0] + quad[2] - quad[3];
  const Point down = quad[3] - quad[0] + quad[2] - quad[1];
  const Point longer = length_of(across) >= length_of(down) ? across : down;
  const double degrees =
      std::remainder(std::atan2(longer.y, longer.x) * 180 / std::numbers::pi, 180);
  return {quad, confidence, diagonal.at(diagonal.meets(Line::through(quad[1], quad[3]))),
          degrees == -90 ? 90 : degrees};
}

}  // namespace

std::vector<Card> find_cards(const Array& image, const std::optional<Array>& background,
                             const CardParameters& parameters, Job& job) {
  const ImageSize size = image_size(image.shape());
  const std::size_t side = std::max<std::size_t>(
      (std::max(size.width, size.height) + kWorkingSide / 2) / kWorkingSide, 1);
  if (std::min(size.width, size.height) < 8 * side) return {};
  const auto small_background =
      background ? std::optional(downscaled(*background, side, job)) : std::nullopt;
  std::vector<Card> cards;
  const PixelSampler sampler(image);
  for (CardOutline outline :
       outlines_in(downscaled(image, side, job), small_background, parameters, job)) {
    for (Point& corner : outline.quad) corner = before_downscaling(corner, side);
    cards.push_back(
        card_of(snapped(outline.quad, sampler, std::max(1.0, static_cast<double>(side) / 2)),
                confidence_of(outline)));
  }
  std::ranges::stable_sort(cards, std::greater(),
                           [](const Card& card) { return area_of(card.corners); });
  return cards;
}

}  // namespace inspan
