#pragma once

#include <vector>

#include "ops/card/pixel_sampler.h"

namespace inspan {

constexpr double kSureOdds = 4;  ///< Their logarithm.

/// A clockwise quad, held against the image.
struct CardOutline {
  Quad quad;
  double log_odds = 0;  ///< Their logarithm, that it is a card.
  double worth = 0;     ///< Of two that overlap, the card has more.
  double weakest = 0;   ///< The least share of a side that has an edge.
};

/// Of a grid of points on the quad.
template <class Test>
double share_where(const Quad& quad, const Test& test) {
  constexpr int kSide = 8;
  const Homography place = Homography::onto(quad, {kSide, kSide});
  int count = 0;
  for (int y = 0; y < kSide; ++y) {
    for (int x = 0; x < kSide; ++x)
      count += test(place({static_cast<double>(x), static_cast<double>(y)})) ? 1 : 0;
  }
  return static_cast<double>(count) / (kSide * kSide);
}

/// Moves each side onto the edge that lies within two steps of it, to a fraction of a pixel.
Quad snapped(const Quad& quad, const PixelSampler& sampler, double step);

/// Quads with one side moved to where the edges of its two neighbours end.
std::vector<Quad> resized(const Quad& quad, const PixelSampler& sampler);

/// A card has a sharp, straight edge all round, and a rim of plain colour inside that.
CardOutline judged(const Quad& quad, const PixelSampler& sampler);

/// The colour of its rim.
Rgb paper_of(const Quad& quad, const PixelSampler& sampler);

/// All round, so many pixels inside the sides.
std::vector<Rgb> colours_beside(const Quad& quad, double inwards, const PixelSampler& sampler);

/// Takes in a stripe along an edge, whose inner border is often clearer than the card's own.
Quad with_stripes(Quad quad, const PixelSampler& sampler);

}  // namespace inspan
