#include "ops/align/picture.h"

#include <fmt/format.h>

#include <algorithm>

#include "draw/chart.h"

namespace inspan {
namespace {

/// By rows: the axes of the most, the middle and the least spread.
Matrix3 principal_axes(std::span<const Vector3> points, const Vector3& centre) {
  Matrix3 spread = RigidTransform().rotation;
  for (const Vector3& point : points) add_outer_product(spread, point - centre, point - centre);
  Vector3 first{0.8, 0.5, 0.3};
  Vector3 second{-0.3, 0.8, 0.5};
  for (int round = 0; round < 50; ++round) {
    first = direction(spread * first);
    second = spread * second;
    second = direction(second - first * dot(first, second));
  }
  return {first, second, cross(first, second)};
}

Colour pale(Colour colour) {
  for (std::uint8_t& level : colour) level = static_cast<std::uint8_t>(170 + level / 3);
  return colour;
}

struct Bond {
  Vector3 from;
  Vector3 to;
  Colour colour;
};

}  // namespace

Array draw_alignment(const Chain& query, const Chain& target, const Alignment& alignment,
                     std::optional<Size> size) {
  const Vector3 centre = centre_of(target.points);
  const Matrix3 axes = principal_axes(target.points, centre);
  std::vector<Bond> bonds;
  const auto add = [&](const Chain& chain, const RigidTransform& motion,
                       std::int32_t Alignment::Pair::* side, Colour colour) {
    std::vector<bool> is_aligned(chain.points.size());
    for (const Alignment::Pair& pair : alignment.pairs)
      is_aligned[static_cast<std::size_t>(pair.*side)] = true;
    for (std::size_t at = 1; at < chain.points.size(); ++at) {
      bonds.push_back({axes * (motion(chain.points[at - 1]) - centre),
                       axes * (motion(chain.points[at]) - centre),
                       is_aligned[at - 1] && is_aligned[at] ? colour : pale(colour)});
    }
  };
  add(query, alignment.motion, &Alignment::Pair::query, Chart::kOrange);
  add(target, {}, &Alignment::Pair::target, Chart::kBlue);
  std::ranges::sort(bonds, {}, [](const Bond& bond) { return bond.from.z + bond.to.z; });
  Point reach{1, 1};
  for (const auto& [from, to, colour] : bonds) {
    reach = {std::max({reach.x, std::abs(from.x), std::abs(to.x)}),
             std::max({reach.y, std::abs(from.y), std::abs(to.y)})};
  }

  Chart chart(size, {900, 950});
  Box room = chart.room();
  const auto caption = [&](const char* role, const Chain& chain, double score, Colour colour) {
    chart.draw_heading(
        room, fmt::format("{}: {} residues, TM-score {:.3f}", role, chain.points.size(), score),
        colour);
  };
  caption("Query", query, alignment.tm_query, Chart::kOrange);
  caption("Target", target, alignment.tm_target, Chart::kBlue);
  Chart::Scale across{-reach.x, reach.x, "Along the target's first axis (Å)"};
  Chart::Scale up{-reach.y, reach.y, "Along its second axis (Å)"};
  // Both axes have one scale, so the frame is laid out again once their ends are known.
  Box area;
  for (int round = 0; round < 2; ++round) {
    area = chart.area_in(room, across, up);
    const double half_pixel = 1.06 * std::max(reach.x / area.width, reach.y / area.height);
    across.first = -(across.last = half_pixel * area.width);
    up.first = -(up.last = half_pixel * area.height);
  }
  chart.draw_axes(area, across, up);
  for (const auto& [from, to, colour] : bonds) {
    const double pen = chart.pen(length(to - from) < 4.5 ? 4 : 1);
    const Point end = Chart::place(area, across, up, to.x, to.y);
    chart.canvas.draw_line(Chart::place(area, across, up, from.x, from.y), end, colour, pen);
    chart.canvas.fill_disc(end, pen / 2, colour);
  }
  return std::move(chart.canvas).finish();
}

}  // namespace inspan
