#include "terrain/boundary.h"

#include <algorithm>
#include <cmath>

#include "core/fail.h"
#include "terrain/units.h"

namespace inspan {
namespace {

/// Twice the area of the triangle, positive if it runs anticlockwise.
double turn_of(Point one, Point two, Point three) {
  return (two.x - one.x) * (three.y - one.y) - (three.x - one.x) * (two.y - one.y);
}

void orient(Ring& ring, bool is_outer) {
  double area = 0;
  for (std::size_t at = 2; at < ring.size(); ++at) area += turn_of(ring[0], ring[at - 1], ring[at]);
  if (is_outer ? area < 0 : area > 0) std::ranges::reverse(ring);
}

}  // namespace

Boundary::Boundary(std::vector<Polygon> polygons, bool is_in_degrees)
    : x{HUGE_VAL, -HUGE_VAL},
      y{HUGE_VAL, -HUGE_VAL},
      polygons_(std::move(polygons)),
      is_in_degrees_(is_in_degrees) {
  std::vector<Edge> edges;
  double climb = 0;
  for (Polygon& polygon : polygons_) {
    for (Ring& ring : polygon) {
      orient(ring, &ring == polygon.data());
      for (std::size_t at = 0; ring.size() > 2 && at < ring.size(); ++at) {
        const auto [from, to] = edges.emplace_back(Edge{ring[at], ring[(at + 1) % ring.size()]});
        if (!(std::abs(from.x) + std::abs(from.y) < 1e100))
          fail(ErrorCode::bad_input, "the boundary has a corner at {}, {}", from.x, from.y);
        x = {std::min(x.low, from.x), std::max(x.high, from.x)};
        y = {std::min(y.low, from.y), std::max(y.high, from.y)};
        climb += std::abs(to.y - from.y);
      }
    }
  }
  if (std::min(x.high - x.low, y.high - y.low) <= 1e-100)
    fail(ErrorCode::bad_input, "the boundary encloses no area");
  slack_ = 1e-9 * (x.scale() + y.scale()) + 1e-15 * (std::abs(x.origin()) + std::abs(y.origin()));
  // So many that an edge lies in about three, however long the edges are.
  bands_.resize(
      1 + static_cast<std::size_t>(4 * y.scale() / climb * static_cast<double>(edges.size())));
  for (const Edge& edge : edges) {
    const std::size_t last = band_at(std::max(edge.from.y, edge.to.y) + slack_);
    for (std::size_t band = band_at(std::min(edge.from.y, edge.to.y) - slack_); band <= last;
         ++band)
      bands_[band].push_back(edge);
  }
}

std::size_t Boundary::band_at(double height) const {
  const auto count = static_cast<double>(bands_.size());
  return static_cast<std::size_t>(
      std::clamp((height - y.low) / (y.high - y.low) * count, 0.0, count - 1));
}

double Boundary::turn_towards(double middle) const {
  return is_in_degrees_ ? 360 * std::rint((middle - x.origin()) / 360) : 0;
}

std::string Boundary::whereabouts() const {
  return fmt::format(
      "the boundary, whose x runs from {:.8g} to {:.8g} and y from {:.8g} to {:.8g}; if the data "
      "states no CRS, give it as crs",
      x.low, x.high, y.low, y.high);
}

bool Boundary::covers(Point place) const {
  if (is_in_degrees_) place.x = longitude_near(place.x, x.origin());
  if (std::isnan(place.y) || place.y < y.low - slack_ || place.y > y.high + slack_) return false;
  int winding = 0;
  for (const auto& [from, to] : bands_[band_at(place.y)]) {
    const double turn = turn_of(from, to, place);
    const auto is_between = [&](double Point::* axis) {
      return place.*axis >= std::min(from.*axis, to.*axis) - slack_ &&
             place.*axis <= std::max(from.*axis, to.*axis) + slack_;
    };
    if (std::abs(turn) <= slack_ * (std::abs(to.x - from.x) + std::abs(to.y - from.y)) &&
        is_between(&Point::x) && is_between(&Point::y))
      return true;
    if (from.y <= place.y && place.y < to.y && turn > 0) ++winding;
    if (to.y <= place.y && place.y < from.y && turn < 0) --winding;
  }
  return winding != 0;
}

}  // namespace inspan
