#include "terrain/gridding.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "core/fail.h"
#include "core/memory/buffer.h"

namespace inspan {
namespace {

constexpr std::size_t kNeighbours = 12;
constexpr std::size_t kMaxGriddedCells = std::size_t{1} << 27U;

/// The mean of a cell's points.
struct Site {
  std::array<double, 2> place;  ///< In cells, of equal length on the ground.
  double z;
  std::uint32_t cell;
  std::uint32_t count;
};

struct Neighbour {
  double squared_distance = HUGE_VAL;
  double z = 0;
};

/// The nearest first. The last only bounds the others' reach.
using Neighbours = std::array<Neighbour, kNeighbours + 1>;

/// A k-d tree: the middle one parts the others, along each axis by turns.
void arrange(std::span<Site> sites, std::size_t axis) {
  if (sites.size() < 2) return;
  const std::size_t middle = sites.size() / 2;
  std::ranges::nth_element(sites, sites.begin() + static_cast<std::ptrdiff_t>(middle), {},
                           [axis](const Site& site) { return site.place[axis]; });
  arrange(sites.first(middle), 1 - axis);
  arrange(sites.subspan(middle + 1), 1 - axis);
}

void find_nearest(std::span<const Site> sites, std::size_t axis, const std::array<double, 2>& place,
                  Neighbours& found) {
  if (sites.empty()) return;
  const std::size_t middle = sites.size() / 2;
  const std::array off = {place[0] - sites[middle].place[0], place[1] - sites[middle].place[1]};
  const double squared = off[0] * off[0] + off[1] * off[1];
  if (squared < found.back().squared_distance) {
    std::size_t at = kNeighbours;
    for (; at > 0 && found[at - 1].squared_distance > squared; --at) found[at] = found[at - 1];
    found[at] = {squared, sites[middle].z};
  }
  const std::array halves = {sites.first(middle), sites.subspan(middle + 1)};
  find_nearest(halves[off[axis] < 0 ? 0 : 1], 1 - axis, place, found);
  if (off[axis] * off[axis] < found.back().squared_distance)
    find_nearest(halves[off[axis] < 0 ? 1 : 0], 1 - axis, place, found);
}

/// A weight falls to 0 as its site ceases to be among the nearest, so the result has no steps.
double shepards_mean(const Neighbours& found) {
  const double edge = 1 / std::sqrt(found.back().squared_distance);
  double sum = 0;
  double total = 0;
  for (const auto& [squared_distance, z] : found) {
    const double root = 1 / std::sqrt(squared_distance) - edge;
    sum += root * root * z;
    total += root * root;
  }
  return total > 0 && std::isfinite(total) ? sum / total : found[0].z;
}

}  // namespace

SourcePtr gridded(const TerrainSource& points, const Grid& grid, const Model& model, Job& job) {
  if (grid.rows * grid.columns > kMaxGriddedCells) {
    fail(ErrorCode::too_large, "a grid from points would have {} x {} cells; the limit is 2^27",
         grid.rows, grid.columns);
  }
  const auto& to = grid.place.transform;
  const double squeeze = model.units.plane == Units::Plane::degrees
                             ? std::cos(model.y.origin() * std::numbers::pi / 180)
                             : 1;
  const double width = std::abs(to[1] / to[5]) * squeeze;
  constexpr std::uint32_t kNone = UINT32_MAX;
  const auto site_in =
      std::make_shared<std::vector<std::uint32_t>>(grid.rows * grid.columns, kNone);
  const auto sites = std::make_shared<std::vector<Site>>();
  const auto index = [](double place, std::size_t count) {
    return static_cast<std::size_t>(std::clamp(place, 0.0, static_cast<double>(count - 1)));
  };
  points.read_points(
      [&](const Array& block) {
        for (auto point = block.values<double>(); !point.empty();
             point = point.subspan(kPointWidth)) {
          if (!std::isfinite(point[2]) || !(point[3] > 0)) continue;
          const double column = (model.own_x(point[0]) - to[0]) / to[1];
          const double row = (point[1] - to[3]) / to[5];
          const std::size_t cell =
              index(row, grid.rows) * grid.columns + index(column, grid.columns);
          std::uint32_t& own = (*site_in)[cell];
          if (own == kNone) {
            own = static_cast<std::uint32_t>(sites->size());
            sites->push_back({{0, 0}, 0, static_cast<std::uint32_t>(cell), 0});
          }
          Site& site = (*sites)[own];
          const double share = 1.0 / ++site.count;
          site.place = {std::lerp(site.place[0], column * width, share),
                        std::lerp(site.place[1], row, share)};
          site.z = std::lerp(site.z, point[2], share);
        }
      },
      job);
  arrange(*sites, 0);
  for (std::uint32_t at = 0; at < sites->size(); ++at) (*site_in)[(*sites)[at].cell] = at;

  return computed_grid(grid, [=](Range rows, Job& own_job) {
    Buffer<double> values(rows.size() * grid.columns);
    own_job.parallel_for(values.size(), 1024, [&](Range part) {
      for (std::size_t at = part.begin; at < part.end; ++at) {
        const std::size_t row = rows.begin + at / grid.columns;
        const std::size_t column = at % grid.columns;
        const std::uint32_t own = (*site_in)[row * grid.columns + column];
        if (sites->empty() || !model.covers(grid.x_at(column), grid.y_at(row))) {
          values[at] = NAN;
        } else if (own != kNone) {
          values[at] = (*sites)[own].z;
        } else {
          Neighbours found;
          find_nearest(
              *sites, 0,
              {(static_cast<double>(column) + 0.5) * width, static_cast<double>(row) + 0.5}, found);
          values[at] = shepards_mean(found);
        }
      }
    });
    return std::move(values).into_array({rows.size(), grid.columns});
  });
}

}  // namespace inspan
