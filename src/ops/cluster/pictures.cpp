#include "ops/cluster/pictures.h"

#include <fmt/format.h>

#include <algorithm>

#include "structure/frame_axis.h"

namespace inspan {
namespace {

constexpr std::size_t kClustersShown = 30;

/// With a row for each of the largest, the first on top. It leaves the heading above the room.
Chart::Scale cluster_rows(Chart& chart, Box& room, const ClusterResult& result,
                          std::string_view members) {
  const std::size_t rows = std::min(result.clusters.size(), kClustersShown);
  chart.draw_heading(
      room, fmt::format(
                "{} {} in {} cluster{}{}", result.members.size(), members, result.clusters.size(),
                result.clusters.size() == 1 ? "" : "s",
                rows < result.clusters.size() ? fmt::format(", the largest {} shown", rows) : ""));
  return {static_cast<double>(rows) - 0.5, -0.5, "Cluster", true};
}

/// From one corner to the other, and at least a pixel wide.
void fill_between(Chart& chart, Point from, Point to, Colour colour) {
  const std::int32_t left = nearest_pixel(from.x);
  const std::int32_t top = nearest_pixel(from.y);
  chart.canvas.fill(
      {left, top, std::max(1, nearest_pixel(to.x) - left), std::max(1, nearest_pixel(to.y) - top)},
      colour);
}

}  // namespace

Array draw_timeline(const ClusterResult& result, const Ensemble& frames, std::optional<Size> size) {
  Chart chart(size, {1000, 560});
  Box room = chart.room();
  const Chart::Scale up = cluster_rows(chart, room, result, "frames");
  const Chart::Scale across = FrameAxis(frames).for_cells();
  const Box area = chart.area_in(room, across, up);
  const Chart::Scale places{0, static_cast<double>(frames.frames)};
  for (const bool marks_representatives : {false, true}) {
    for (std::size_t at = 0; at < frames.frames; ++at) {
      const ClusterMember& member = result.members[at];
      const auto x = static_cast<double>(at);
      const auto y = static_cast<double>(member.cluster);
      if (y > up.first) continue;
      if (!marks_representatives) {
        fill_between(chart, Chart::place(area, places, up, x, y - 0.4),
                     Chart::place(area, places, up, x + 1, y + 0.4), Chart::kBlue);
      } else if (member.frame == member.representative) {
        chart.draw_dot(Chart::place(area, places, up, x + 0.5, y), Chart::kOrange);
      }
    }
  }
  chart.write({static_cast<double>(area.x + area.width), chart.room().y + 0.5 * chart.font.em()},
              "● representative", 1, Chart::kOrange);
  chart.draw_axes(area, across, up);
  return std::move(chart.canvas).finish();
}

Array draw_sizes(const ClusterResult& result, std::optional<Size> size) {
  Chart chart(size, {1000, 760});
  Box room = chart.room();
  const Chart::Scale up = cluster_rows(chart, room, result, "chains");
  const Chart::Scale across{0, 1.3 * static_cast<double>(result.clusters[0].size), "Chains", true};
  const Box area = chart.area_in(room, across, up);
  const Font font(std::min(chart.font.em(), 0.85 * area.height / (up.first + 0.5)));
  for (const Cluster& one :
       std::span(result.clusters).first(std::min(result.clusters.size(), kClustersShown))) {
    const auto x = static_cast<double>(one.size);
    const auto y = static_cast<double>(one.cluster);
    fill_between(chart, Chart::place(area, across, up, 0, y - 0.4),
                 Chart::place(area, across, up, x, y + 0.4), Chart::kBlue);
    Point end = Chart::place(area, across, up, x, y);
    end.x += 0.4 * font.em();
    font.write(chart.canvas, end,
               font.within(fmt::format("{} {}", one.name.value_or(""), one.chain.value_or("")),
                           area.x + area.width - end.x),
               Chart::kInk);
  }
  chart.draw_axes(area, across, up);
  return std::move(chart.canvas).finish();
}

}  // namespace inspan
