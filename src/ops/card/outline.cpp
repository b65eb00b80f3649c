#include "ops/card/outline.h"

#include <algorithm>
#include <optional>
#include <vector>

namespace inspan {
namespace {

constexpr int kProbes = 32;  // On each side.
constexpr int kEndProbes = 3;
constexpr double kRoundCorner = 0.06;  // The share of a side's ends that is passed over.
constexpr float kFaintestEdge = 6;     // Levels, across two pixels.
constexpr float kClearEdge = 50;

Point probe_of(Point from, Point to, int probe) {
  return from + (kRoundCorner + (1 - 2 * kRoundCorner) * probe / (kProbes - 1)) * (to - from);
}

struct Crossing {
  std::optional<double> edge;  ///< Steps inwards from the probe.
  Rgb rim{};
  Rgb deeper{};
  float slope = 0;  ///< At the edge.
};

/// Going out from the rim, the first edge that is not much weaker than the strongest.
Crossing cross_at(Point probe, Point inwards, const PixelSampler& sampler) {
  constexpr std::size_t kReach = 4;
  std::array<Rgb, 2 * kReach + 1> profile{};
  for (std::size_t at = 0; at < profile.size(); ++at) {
    profile[at] =
        sampler.between(probe + (static_cast<double>(kReach) - static_cast<double>(at)) * inwards);
  }
  std::array<float, profile.size()> slopes{};
  for (std::size_t at = 1; at + 1 < profile.size(); ++at)
    slopes[at] = contrast(profile[at - 1], profile[at + 1]);
  Crossing crossing{std::nullopt, profile[1], profile[0]};
  const float least =
      std::max(kFaintestEdge, 0.25F * *std::max_element(&slopes[2], &slopes[2 * kReach - 1]));
  for (std::size_t at = 2; at + 2 < profile.size() && !crossing.edge; ++at) {
    const float before = slopes[at] - slopes[at - 1];
    const float after = slopes[at] - slopes[at + 1];
    if (slopes[at] < least || before < 0 || after <= 0) continue;
    crossing.slope = slopes[at];
    crossing.edge = static_cast<double>(kReach) - static_cast<double>(at) -
                    0.5 * (before - after) / (before + after);
  }
  return crossing;
}

/// The line that most of the points lie near, whatever the others do.
Line fitted_to_most(const Line& guess, const std::vector<Point>& points, double tolerance) {
  if (points.size() < kProbes / 4) return guess;
  std::vector<Point> best;
  std::vector<Point> near;
  for (std::size_t at = 0; at < points.size() / 2; at += 2) {
    const Line line = Line::through(points[at], points[at + points.size() / 2]);
    near.clear();
    std::ranges::copy_if(points, std::back_inserter(near),
                         [&](Point point) { return std::abs(line.across(point)) < tolerance; });
    if (near.size() > best.size()) std::swap(near, best);
  }
  return best.size() < kProbes / 4 ? guess : Line::fitted(best);
}

/// A lens bends a long side.
bool is_on_line(const Crossing& crossing, double side = 0) {
  return crossing.edge && std::abs(*crossing.edge) < std::max(0.8, side / 300);
}

/// Each is a share of the probes.
struct Side {
  double unseen = 0;     ///< At or beyond the image's border.
  double plain = 0;      ///< The rim is like its neighbours.
  double bordered = 0;   ///< And an edge lies on the line.
  double ends = 0;       ///< The same, next to the corners.
  double runs_on = 0;    ///< An edge lies on the line beyond them.
  double blends_in = 0;  ///< What lies outside is like the rim.
  double strength = 0;   ///< Each bordered probe counts by the logarithm of its slope.
};

/// Of each channel.
Rgb median_of(const std::vector<Rgb>& colours) {
  Rgb median{};
  std::vector<float> levels(colours.size());
  for (int channel = 0; channel < 3; ++channel) {
    std::ranges::transform(colours, levels.begin(), [&](Rgb colour) { return colour[channel]; });
    std::ranges::nth_element(levels, levels.begin() + std::ssize(levels) / 2);
    median[channel] = levels[levels.size() / 2];
  }
  return median;
}

/// Most cards are light, are mostly of their rim's colour, and have some print.
double odds_of_face(const Quad& quad, Rgb paper, double bordered, const PixelSampler& sampler) {
  constexpr int kSide = 13;
  constexpr double kShare = 1.0 / ((kSide - 2) * (kSide - 2));
  constexpr float kInk = 45;
  const float light = paper[0] + paper[1] + paper[2];
  const Homography place = Homography::onto(quad, {kSide, kSide});
  double bare = 0;
  double printed = 0;
  for (int y = 1; y + 1 < kSide; ++y) {
    for (int x = 1; x + 1 < kSide; ++x) {
      // Askew, so that the grid cannot fall between all the rows of text.
      const Point point = place({x + 0.03 * y, y - 0.07 * x + 0.4});
      const Rgb colour = sampler.nearest(point);
      bare += contrast(colour, paper) <= 10 + 0.045F * light ? kShare : 0;
      printed += contrast(colour, sampler.nearest(point + Point{2, 2})) > kInk ? kShare : 0;
    }
  }
  // Within a broken border, marks are likelier to be the background showing.
  const double trust = std::clamp((bordered - 0.55) / 0.2, 0.0, 1.0);
  return 7 * std::min(bare - 0.6, 0.0) + 90 * trust * std::min(printed, 0.05) + 3 * light / 765;
}

/// Small, square, long and skew shapes abound by chance. `size` is the logarithm of the quad's
/// share of the image.
double odds_of_shape(const Quad& quad, double size) {
  std::array<double, 2> lengths{};
  double skew = 0;
  for (std::size_t at = 0; at < 4; ++at) {
    const Point next = quad.at((at + 1) % 4) - quad.at(at);
    const Point before = quad.at((at + 3) % 4) - quad.at(at);
    lengths.at(at % 2) += length_of(next);
    skew += std::abs(inner(next, before)) / (4 * length_of(next) * length_of(before));
  }
  const double aspect = std::max(lengths[0] / lengths[1], lengths[1] / lengths[0]);
  const double odd_aspect =
      std::min(33 * std::max(1.35 - aspect, 0.0) + 22 * std::max(aspect - 1.9, 0.0), 9.0);
  return 4.5 * std::min(size + 2.3, 0.0) - odd_aspect * std::clamp(-size / 2.3, 0.0, 1.0) -
         9 * skew;
}

Side examined(Point from, Point to, const PixelSampler& sampler, std::vector<Rgb>& rim) {
  const Line line = Line::through(from, to);
  std::array<Crossing, kProbes> crossings;
  for (int probe = 0; probe < kProbes; ++probe) {
    crossings.at(static_cast<std::size_t>(probe)) =
        cross_at(probe_of(from, to, probe), line.normal(), sampler);
  }
  Side side;
  std::vector<float> slopes = {0};
  for (int probe = 0; probe < kProbes; ++probe) {
    const Crossing& own = crossings.at(static_cast<std::size_t>(probe));
    const Crossing& next =
        crossings.at(static_cast<std::size_t>(probe + 1 < kProbes ? probe + 1 : probe - 1));
    const Point point = probe_of(from, to, probe);
    rim.push_back(own.rim);
    const bool is_end = std::min(probe, kProbes - 1 - probe) < kEndProbes;
    if (!sampler.holds(point, 1)) {
      side.unseen += 1.0 / kProbes;
      side.plain += 1.0 / kProbes;
      side.ends += is_end ? 0.5 / (2 * kEndProbes) : 0;
      continue;
    }
    if (are_alike(own.rim, sampler.nearest(point - 7 * line.normal())))
      side.blends_in += 1.0 / kProbes;
    const bool is_bordered = is_on_line(own, length_of(to - from));
    const bool is_plain = are_alike(own.rim, next.rim) && are_alike(own.rim, own.deeper);
    // Print may come close to a clear edge, as a playing card's index does.
    const double weight = is_plain ? 1 : (is_bordered && own.slope > kClearEdge ? 0.6 : 0);
    const double credit = is_bordered ? weight : 0;
    if (is_bordered) slopes.push_back(own.slope);
    side.plain += weight / kProbes;
    side.bordered += credit / kProbes;
    side.strength += credit * std::log(1 + own.slope / kFaintestEdge) / kProbes;
    if (is_end) side.ends += credit / (2 * kEndProbes);
  }
  constexpr int kBeyond = 6;
  // The grain of a table lies on any line now and then, but is fainter than the side.
  std::ranges::nth_element(slopes, slopes.begin() + std::ssize(slopes) / 2);
  const float least = 0.4F * slopes[slopes.size() / 2];
  for (int probe = 0; probe < kBeyond; ++probe) {
    const Point beyond = (4 + 0.03 * length_of(to - from) * probe) * line.direction;
    for (const Point point : {from - beyond, to + beyond}) {
      const Crossing crossing = cross_at(point, line.normal(), sampler);
      if (is_on_line(crossing) && crossing.slope >= least) side.runs_on += 0.5 / kBeyond;
    }
  }
  return side;
}

/// How far beyond `to` the edge that comes from `from` ends; below 0 if it ends before.
double overshoot(Point from, Point to, Point inwards, const PixelSampler& sampler) {
  constexpr double kStep = 2;
  constexpr double kLongestMiss = 0.35;  // Of the side.
  const Line line = Line::through(from, to);
  const double length = length_of(to - from);
  double best = 0;
  double end = length / 2;
  double sum = 0;
  for (int step = 0; (best - sum) * kStep < kLongestMiss * length && step * kStep < 1.5 * length;
       ++step) {
    const double place = length / 2 + step * kStep;
    const Crossing crossing = cross_at(line.at(place), inwards, sampler);
    sum += is_on_line(crossing) && are_alike(crossing.rim, crossing.deeper) ? 1 : -1;
    if (sum <= best) continue;
    best = sum;
    end = place + kStep;
  }
  return end - length;
}

/// The far edge of a band of one colour that runs along the outside of that side, and of no other.
std::optional<Line> stripe_beyond(const Quad& quad, std::size_t side, const PixelSampler& sampler) {
  constexpr double kClearance = 3;  // Pixels, from the blur of an edge.
  constexpr double kWidest = 0.35;  // Of the card's depth.
  const auto outside = [&](std::size_t at) {
    const Point from = quad.at(at % 4);
    const Point to = quad.at((at + 1) % 4);
    const Point outwards = -kClearance * Line::through(from, to).normal();
    std::vector<Rgb> row(kProbes);
    for (int probe = 0; Rgb & colour : row)
      colour = sampler.between(probe_of(from, to, probe++) + outwards);
    return row;
  };
  const std::vector<Rgb> band = outside(side);
  const Rgb colour = median_of(band);
  const auto share_like = [&](const std::vector<Rgb>& row) {
    return static_cast<double>(
               std::ranges::count_if(row, [&](Rgb one) { return are_alike(colour, one); })) /
           kProbes;
  };
  if (share_like(band) < 0.7 || share_like(outside(side + 1)) + share_like(outside(side + 3)) > 0.9)
    return std::nullopt;

  const Point from = quad.at(side);
  const Point to = quad.at((side + 1) % 4);
  const Line near = Line::through(from, to);
  const double widest = kWidest * std::abs(near.across(quad.at((side + 2) % 4)));
  std::vector<Point> ends;
  for (int probe = 0; probe < kProbes; ++probe) {
    const auto at = [&](double depth) { return probe_of(from, to, probe) - depth * near.normal(); };
    double depth = kClearance;
    const Rgb own = sampler.between(at(kClearance + 1));
    while (depth < widest && are_alike(own, sampler.between(at(depth)))) ++depth;
    if (are_alike(colour, own) && depth > 2 * kClearance && depth < widest)
      ends.push_back(at(depth));
  }
  const Line far = fitted_to_most(near, ends, 1.5);
  const auto count =
      std::ranges::count_if(ends, [&](Point end) { return std::abs(far.across(end)) < 1.5; });
  const double skew = std::abs(far.across(from)) / std::abs(far.across(to));
  return 5 * count >= 2 * kProbes && skew > 0.75 && skew < 1 / 0.75 ? std::optional(far)
                                                                    : std::nullopt;
}

}  // namespace

std::vector<Rgb> colours_beside(const Quad& quad, double inwards, const PixelSampler& sampler) {
  std::vector<Rgb> colours;
  for (std::size_t at = 0; at < 4; ++at) {
    const Point to = quad.at((at + 1) % 4);
    const Point step = inwards * Line::through(quad.at(at), to).normal();
    for (int probe = 0; probe < kProbes; ++probe)
      colours.push_back(sampler.nearest(probe_of(quad.at(at), to, probe) + step));
  }
  return colours;
}

Rgb paper_of(const Quad& quad, const PixelSampler& sampler) {
  constexpr double kRim = 3;  // Pixels inwards.
  return median_of(colours_beside(quad, kRim, sampler));
}

Quad with_stripes(Quad quad, const PixelSampler& sampler) {
  constexpr int kAtEachEnd = 5;
  for (std::size_t first = 0; first < 4; ++first) {
    const std::optional<Line> edge = stripe_beyond(quad, first, sampler);
    if (!edge) continue;
    // Unlike a part of the background, a stripe ends where the card does.
    Quad whole = quad;
    int ending = 0;
    for (const auto& [corner, other] : {std::pair{first, first + 3}, {first + 1, first + 2}}) {
      const Point start = quad.at(corner % 4);
      const Line side = Line::through(quad.at(other % 4), start);
      const Point end = whole.at(corner % 4) = side.at(side.meets(*edge));
      const Point step = 2 * side.normal();
      for (int probe = 1; probe <= kAtEachEnd; ++probe) {
        const Point point = start + (probe + 0.5) / (kAtEachEnd + 2) * (end - start);
        ending += are_alike(sampler.between(point - step), sampler.between(point + step)) ? 0 : 1;
      }
    }
    // The gap to the next card is a band too, but has paper beyond it.
    const Point middle = 0.5 * (whole.at(first) + whole.at((first + 1) % 4));
    const Point outwards = -3 * Line::through(quad.at(first), quad.at((first + 1) % 4)).normal();
    const bool is_gap = are_alike(sampler.between(middle + outwards), paper_of(quad, sampler));
    const CardOutline with = judged(whole, sampler);
    if (ending > kAtEachEnd || (!is_gap && with.weakest > 0.75 && with.log_odds > 2 * kSureOdds))
      quad = whole;
  }
  return quad;
}

Quad snapped(const Quad& quad, const PixelSampler& sampler, double step) {
  std::array<Line, 4> sides;
  for (std::size_t at = 0; at < 4; ++at) {
    const Point from = quad.at(at);
    const Point to = quad.at((at + 1) % 4);
    const Line guess = Line::through(from, to);
    const Point inwards = step * guess.normal();
    std::vector<Point> points;
    for (int probe = 0; probe < kProbes; ++probe) {
      const Point point = probe_of(from, to, probe);
      const Crossing crossing = cross_at(point, inwards, sampler);
      if (crossing.edge && sampler.holds(point, step))
        points.push_back(point + *crossing.edge * inwards);
    }
    sides.at(at) = fitted_to_most(guess, points, 0.5 * step);
  }
  Quad moved;
  for (std::size_t at = 0; at < 4; ++at)
    moved.at(at) = sides.at(at).at(sides.at(at).meets(sides.at((at + 3) % 4)));
  return is_convex(moved) && area_of(moved) > 0 ? moved : quad;
}

std::vector<Quad> resized(const Quad& quad, const PixelSampler& sampler) {
  constexpr double kMinMove = 3;
  std::vector<Quad> quads;
  for (std::size_t first = 0; first < 4; ++first) {
    const std::size_t second = (first + 1) % 4;
    const Point before = quad.at((first + 3) % 4);
    const Point after = quad.at((first + 2) % 4);
    const Line left = Line::through(before, quad.at(first));
    const Line right = Line::through(after, quad.at(second));
    const double one = overshoot(before, quad.at(first), left.normal(), sampler);
    const double other = overshoot(after, quad.at(second), -1 * right.normal(), sampler);
    // Either end alone may be hidden, or run on into the background.
    for (const auto& [by_left, by_right] : {std::pair{one, other}, {one, one}, {other, other}}) {
      if (std::max(std::abs(by_left), std::abs(by_right)) < kMinMove) continue;
      Quad& moved = quads.emplace_back(quad);
      moved.at(first) = quad.at(first) + by_left * left.direction;
      moved.at(second) = quad.at(second) + by_right * right.direction;
      if (std::abs(one - other) < kMinMove) break;
    }
  }
  return quads;
}

CardOutline judged(const Quad& quad, const PixelSampler& sampler) {
  constexpr double kMaxUnseen = 0.6;
  Side mean;
  std::vector<Rgb> rim;
  double weakest = 1;
  double faintest = HUGE_VAL;
  double most_blended = 0;
  for (std::size_t at = 0; at < 4; ++at) {
    const Side side = examined(quad.at(at), quad.at((at + 1) % 4), sampler, rim);
    if (side.unseen > kMaxUnseen) return {quad, -HUGE_VAL, -HUGE_VAL};
    weakest = std::min(weakest, side.bordered);
    faintest = std::min(faintest, side.strength);
    most_blended = std::max(most_blended, side.blends_in - side.strength / 2);
    for (double Side::* share : {&Side::plain, &Side::bordered, &Side::ends, &Side::runs_on,
                                 &Side::blends_in, &Side::strength})
      mean.*share += side.*share / 4;
  }
  // Each term adds to the logarithm of the odds. The weights started as logistic fits to the
  // scenes of tests/support/scenes.py, with other seeds than the tests'.
  const double border = 4 * (mean.bordered - 1) + 2.5 * (weakest - 1) + 8.5 * (mean.ends - 1) +
                        24 * (mean.plain - 1) - 25 * mean.runs_on - 12 * mean.blends_in -
                        7 * std::max(most_blended - 0.2, 0.0);
  const double size = std::log(area_of(quad) / (sampler.last().x * sampler.last().y));
  // Chance seldom draws four whole and strong sides, so they make up for a small or long shape.
  const double flawless =
      std::clamp((weakest - 0.75) / 0.2, 0.0, 1.0) * std::clamp(faintest - 1.2, 0.0, 1.0);
  const double log_odds = 9.5 + border + 7 * flawless +
                          odds_of_face(quad, median_of(rim), mean.bordered, sampler) +
                          odds_of_shape(quad, size);
  return {quad, log_odds, size + log_odds / 15 + mean.strength / 9, weakest};
}

}  // namespace inspan
