#include "ops/card/neighbours.h"

#include <algorithm>
#include <bitset>

namespace inspan {
namespace {

constexpr double kOutside = 5;  // Pixels.
constexpr int kBands = 160;
constexpr int kAlongBand = 12;
constexpr int kBandsOfRim = 5;

/// Strips right across a quad, from its left to its right.
using Bands = std::bitset<kBands>;

Quad turned(const Quad& quad) {
  return {quad[1], quad[2], quad[3], quad[0]};
}

/// Those that have the colours of what lies around it, at all but `most_others` of their points.
template <class Test>
Bands bands_of_ground(const Quad& quad, Rgb paper, int most_others, const PixelSampler& sampler,
                      const Test& may_be_ground) {
  const std::vector<Rgb> around = colours_beside(quad, -kOutside, sampler);
  const auto is_ground = [&](Point place) {
    const Rgb own = sampler.nearest(place);
    // Wood and carpet vary, but less than they differ from the card.
    const auto is_like = [&](Rgb one) {
      return are_alike(own, one) || contrast(own, one) < 0.35F * contrast(own, paper);
    };
    return may_be_ground(place) &&
           10 * std::ranges::count_if(around, is_like) >= std::ssize(around);
  };
  const Homography place = Homography::onto(quad, {kBands, kAlongBand});
  Bands bands;
  for (std::size_t band = kBandsOfRim; band + kBandsOfRim < kBands; ++band) {
    int others = 0;
    for (int at = 0; at < kAlongBand && others <= most_others; ++at)
      others += is_ground(place({static_cast<double>(band), static_cast<double>(at)})) ? 0 : 1;
    bands[band] = others <= most_others;
  }
  return bands;
}

/// Its parts from left to right, if gaps divide it evenly, as they do a row of cards.
std::vector<Quad> row_in(const Quad& quad, const PixelSampler& sampler) {
  constexpr double kMostUneven = 1.12;
  const Rgb paper = paper_of(quad, sampler);
  const Bands gaps = bands_of_ground(quad, paper, 0, sampler, [&](Point place) {
    return !are_alike(sampler.nearest(place), paper);
  });
  const Homography place = Homography::onto(quad, {kBands, 1});
  std::vector<Quad> row;
  std::vector<double> widths;
  for (std::size_t first = 0, end = 0; first < kBands; first = ++end) {
    while (end < kBands && !gaps[end]) ++end;
    if (end == first) continue;
    const double left = static_cast<double>(first) - 0.5;
    const double right = static_cast<double>(end) - 0.5;
    row.push_back(
        {place({left, -0.5}), place({right, -0.5}), place({right, 0.5}), place({left, 0.5})});
    widths.push_back(right - left);
  }
  return std::ranges::max(widths) < kMostUneven * std::ranges::min(widths) ? row
                                                                           : std::vector{quad};
}

/// Cards that lie close together look less like cards than the block that they make.
std::vector<CardOutline> divided(const CardOutline& whole, const CardShape& shape,
                                 const PixelSampler& sampler) {
  if (whole.log_odds < kSureOdds) return {whole};
  std::vector<Quad> quads;
  for (const Quad& column : row_in(whole.quad, sampler))
    std::ranges::copy(row_in(turned(column), sampler), std::back_inserter(quads));
  if (quads.size() == 1) return {whole};
  std::vector<CardOutline> parts;
  for (const Quad& quad : quads) {
    CardOutline& part = parts.emplace_back(judged(snapped(quad, sampler, 1), sampler));
    if (!shape.fits(part.quad) || part.weakest < 0.5) return {whole};
    part.log_odds = std::max(part.log_odds, kSureOdds);
  }
  return parts;
}

struct PaperOutline : CardOutline {
  Rgb paper;
};

bool takes_in_ground(const PaperOutline& whole, const std::vector<PaperOutline>& all,
                     const PixelSampler& sampler) {
  constexpr double kFarSurer = 12;
  const PaperOutline* surest = nullptr;
  for (const PaperOutline& one : all) {
    const double share = area_of(one.quad) / area_of(whole.quad);
    if (one.log_odds <=
            (surest != nullptr ? surest->log_odds : std::min(whole.log_odds, kSureOdds)) ||
        share > 0.9 ||
        share_where(one.quad, [&](Point point) { return holds(whole.quad, point); }) <= 0.7)
      continue;
    if (one.log_odds > whole.log_odds + kFarSurer && share > 0.1) return true;
    // One that is less sure may be a box that is printed on it.
    if (one.log_odds > whole.log_odds || are_alike(whole.paper, one.paper)) surest = &one;
  }
  if (surest == nullptr) return false;
  const auto is_beside = [&](Point place) { return !holds(surest->quad, place); };
  const Rgb paper = surest->paper;
  return bands_of_ground(whole.quad, paper, 2, sampler, is_beside).any() ||
         bands_of_ground(turned(whole.quad), paper, 2, sampler, is_beside).any();
}

}  // namespace

std::vector<CardOutline> without_neighbours(const std::vector<CardOutline>& outlines,
                                            const CardShape& shape, const PixelSampler& sampler) {
  std::vector<PaperOutline> all;
  for (const CardOutline& one : outlines) {
    for (const CardOutline& part : divided(one, shape, sampler))
      all.push_back({part, paper_of(part.quad, sampler)});
  }
  std::vector<CardOutline> kept;
  std::ranges::remove_copy_if(all, std::back_inserter(kept), [&](const PaperOutline& one) {
    return takes_in_ground(one, all, sampler);
  });
  return kept;
}

}  // namespace inspan
