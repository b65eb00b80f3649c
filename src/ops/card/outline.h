#pragma once

#include <vector>

#include "ops/card/pixel_sampler.h"

namespace inspan {

/// A clockwise quad, held against the image.
struct CardOutline {
  Quad quad;
  double log_odds = 0;  ///< Their logarithm, that it is a card.
  double worth = 0;     ///< Of two that overlap, the card has more.
  double weakest = 0;   ///< The least share of a side that has an edge.
};

/// Moves each side onto the edge that lies within two steps of it, to a fraction of a pixel.
Quad snapped(const Quad& quad, const PixelSampler& sampler, double step);

/// Quads with one side moved to where the edges of its two neighbours end.
std::vector<Quad> resized(const Quad& quad, const PixelSampler& sampler);

/// A card has a sharp, straight edge all round, and a rim of plain colour inside that.
CardOutline judged(const Quad& quad, const PixelSampler& sampler);

/// Whether their rims have one colour.
bool is_of_one_paper(const Quad& one, const Quad& other, const PixelSampler& sampler);

/// Whether, beside a part of it, a band right across the quad has the colours of what lies around
/// it.
bool has_band_of_ground(const Quad& quad, const Quad& part, const PixelSampler& sampler);

/// Takes in a stripe along an edge, whose inner border is often clearer than the card's own.
Quad with_stripes(Quad quad, const PixelSampler& sampler);

}  // namespace inspan
