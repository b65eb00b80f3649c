#include "ops/card/quads.h"

#include <algorithm>

namespace inspan {
namespace {

constexpr double kMaxCornerCosine = 0.62;   // 38 degrees from square.
constexpr double kMinOppositeCosine = 0.8;  // 37 degrees from parallel.
constexpr float kMinSideShare = 0.25F;      // Of a side, that is bordered.
constexpr float kMinShare = 0.55F;          // Of all four.
constexpr std::size_t kMaxQuads = 64;

struct Proposal {
  Quad quad;
  double rank = 0;
};

void keep_best(std::vector<Proposal>& proposals) {
  std::ranges::stable_sort(proposals, std::greater(), &Proposal::rank);
  proposals.resize(std::min(proposals.size(), kMaxQuads));
}

/// Where another line makes a corner on a line. The place is NaN if it makes none.
struct Corner {
  float place = NAN;
  float plain_right = 0;
  float plain_left = 0;

  /// How much of the way to another has an edge, and plain colour on its right.
  [[nodiscard]] float bordered_to(const Corner& other) const {
    return std::max(other.plain_right - plain_right, plain_left - other.plain_left);
  }
  [[nodiscard]] float distance_to(const Corner& other) const {
    return std::abs(other.place - place);
  }
};

/// A line that is bordered on its way from one line to another, or back.
struct CrossEdge {
  std::size_t line = 0;
  Corner on_first;
  Corner on_second;
  float length = 0;
  float bordered = 0;
};

class QuadEnumerator {
 public:
  QuadEnumerator(const std::vector<EdgeLine>& lines, const CardShape& shape,
                 const PixelSampler& sampler)
      : lines_(lines),
        shape_(shape),
        shortest_(static_cast<float>(shape.shortest_side())),
        corners_(lines.size() * lines.size()) {
    // A corner may lie a little outside the image.
    const double margin = -0.03 * length_of(sampler.last());
    for (std::size_t with = 0; with < lines.size(); ++with) {
      for (std::size_t on = 0; on < lines.size(); ++on) {
        const Line& own = lines[on].line;
        if (std::abs(inner(own.direction, lines[with].line.direction)) > kMaxCornerCosine) continue;
        const double place = own.meets(lines[with].line);
        if (!sampler.holds(own.at(place), margin)) continue;
        const EdgeLine::Counts& counts = lines[on].before(place);
        corners_[with * lines.size() + on] = {static_cast<float>(place), counts.plain_right,
                                              counts.plain_left};
      }
    }
  }

  /// The quads whose earliest line this is.
  [[nodiscard]] std::vector<Proposal> quads_from(std::size_t first) const {
    std::vector<Proposal> proposals;
    std::vector<CrossEdge> outs;
    std::vector<CrossEdge> backs;
    for (std::size_t second = first + 1; second < lines_.size(); ++second) {
      if (std::abs(inner(lines_[first].line.direction, lines_[second].line.direction)) <
          kMinOppositeCosine)
        continue;
      list_rungs(first, second, outs, backs);
      for (const CrossEdge& out : outs) {
        for (const CrossEdge& back : backs) propose(first, second, out, back, proposals);
      }
      if (proposals.size() > 4 * kMaxQuads) keep_best(proposals);
    }
    return proposals;
  }

 private:
  [[nodiscard]] const Corner& corner(std::size_t on, std::size_t with) const {
    return corners_[with * lines_.size() + on];
  }

  void list_rungs(std::size_t first, std::size_t second, std::vector<CrossEdge>& outs,
                  std::vector<CrossEdge>& backs) const {
    outs.clear();
    backs.clear();
    for (std::size_t line = first + 1; line < lines_.size(); ++line) {
      const Corner& from = corner(line, first);
      const Corner& to = corner(line, second);
      const float length = from.distance_to(to);
      const float least = kMinSideShare * length;
      const float out = from.bordered_to(to);
      const float back = to.bordered_to(from);
      if (!(std::max(out, back) >= std::max(least, 0.4F * shortest_)) || !(length >= shortest_))
        continue;
      if (out >= least)
        outs.push_back({line, corner(first, line), corner(second, line), length, out});
      if (back >= least)
        backs.push_back({line, corner(first, line), corner(second, line), length, back});
    }
  }

  void propose(std::size_t first, std::size_t second, const CrossEdge& out, const CrossEdge& back,
               std::vector<Proposal>& proposals) const {
    const float first_length = back.on_first.distance_to(out.on_first);
    const float second_length = out.on_second.distance_to(back.on_second);
    const float on_first = back.on_first.bordered_to(out.on_first);
    const float on_second = out.on_second.bordered_to(back.on_second);
    const float perimeter = first_length + second_length + out.length + back.length;
    const float bordered = on_first + on_second + out.bordered + back.bordered;
    const float slack =
        std::min({bordered - kMinShare * perimeter, on_first - kMinSideShare * first_length,
                  on_second - kMinSideShare * second_length, first_length - shortest_,
                  second_length - shortest_});
    if (!(slack >= 0)) [[likely]]
      return;
    const Quad quad = {
        lines_[first].line.at(back.on_first.place), lines_[first].line.at(out.on_first.place),
        lines_[second].line.at(out.on_second.place), lines_[second].line.at(back.on_second.place)};
    if (!shape_.fits(quad)) return;
    const double beyond = runs_on(first, back.line, out.line) +
                          runs_on(second, back.line, out.line) + runs_on(out.line, first, second) +
                          runs_on(back.line, first, second);
    proposals.push_back({quad, bordered / perimeter + 0.1 * std::log(perimeter) - beyond / 8});
  }

  /// The share of edge just beyond both ends of a side: little for a card, and much in a grid.
  [[nodiscard]] double runs_on(std::size_t line, std::size_t one, std::size_t other) const {
    const double from = corner(line, one).place;
    const double to = corner(line, other).place;
    const double beyond = (to - from) / 4;
    const auto edged = [&](double place) { return lines_[line].before(place).edged; };
    return (edged(from) - edged(from - beyond) + edged(to + beyond) - edged(to)) / (2 * beyond);
  }

  const std::vector<EdgeLine>& lines_;
  const CardShape& shape_;
  float shortest_;
  std::vector<Corner> corners_;
};

}  // namespace

bool CardShape::fits(const Quad& quad) const {
  constexpr double kMaxForeshortening = 1.7;
  if (area_of(quad) < min_area || !is_convex(quad)) return false;
  std::array<double, 4> sides{};
  for (std::size_t at = 0; at < 4; ++at)
    sides.at(at) = length_of(quad.at((at + 1) % 4) - quad.at(at));
  const auto ratio = [](double one, double other) { return std::max(one / other, other / one); };
  return ratio(sides[0] + sides[2], sides[1] + sides[3]) <= max_aspect &&
         ratio(sides[0], sides[2]) * ratio(sides[1], sides[3]) <= kMaxForeshortening;
}

std::vector<Quad> enclosed_quads(const std::vector<EdgeLine>& lines, const CardShape& shape,
                                 const PixelSampler& sampler, Job& job) {
  const ProfileScope scope(job.profiler(), "quads");
  const QuadEnumerator enumerator(lines, shape, sampler);
  std::vector<std::vector<Proposal>> by_line(lines.size());
  job.parallel_for(lines.size(), 1,
                   [&](Range one) { by_line[one.begin] = enumerator.quads_from(one.begin); });
  std::vector<Proposal> proposals;
  for (const std::vector<Proposal>& some : by_line)
    proposals.insert(proposals.end(), some.begin(), some.end());
  keep_best(proposals);
  std::vector<Quad> quads(proposals.size());
  std::ranges::transform(proposals, quads.begin(), &Proposal::quad);
  return quads;
}

}  // namespace inspan
