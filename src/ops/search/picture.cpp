#include "ops/search/picture.h"

#include <fmt/format.h>

#include "draw/chart.h"

namespace inspan {

Array draw_hits(std::span<const SearchHit> hits, std::string_view query, std::size_t query_length,
                std::optional<Size> size) {
  constexpr std::size_t kMaxRows = 40;
  constexpr std::int32_t kUsualRow = 22;
  const std::string title =
      hits.size() > kMaxRows
          ? fmt::format("The best {} of {} hits of {}", kMaxRows, hits.size(), query)
          : fmt::format("{} of {}", hits.empty() ? "No hits" : "Hits", query);
  hits = hits.first(std::min(hits.size(), kMaxRows));
  const auto count = static_cast<std::int32_t>(hits.size());
  Chart chart(size, {1020, kUsualRow * count + 130});
  Box room = chart.room();
  chart.draw_heading(room, title);
  const double left = room.x;
  const std::int32_t names = std::min(chart.ems(21), 3 * room.width / 5);
  const double scores = left + names - chart.ems(0.6);
  const double evalues = scores - chart.ems(5.4);
  chart.write({scores, room.y + 0.5 * chart.font.em()}, "TM-score", 1);
  chart.write({evalues, room.y + 0.5 * chart.font.em()}, "E-value", 1);
  chart.draw_heading(room, "Hit");
  const Chart::Scale across{0, static_cast<double>(query_length), "Residue of the query", true};
  const Box area =
      chart.area_in({room.x + names, room.y, room.width - names, room.height}, across, {});
  chart.draw_axes(area, across, {});
  const auto pixel = [&](double residue) {
    return nearest_pixel(Chart::place(area, across, {}, residue, 0).x);
  };
  const double row = static_cast<double>(area.height) / std::max(count, 1);
  const Font font(std::min(chart.font.em(), 0.9 * row));
  double middle = area.y + row / 2;
  for (const SearchHit& hit : hits) {
    font.write(
        chart.canvas, {left, middle},
        font.within(fmt::format("{} {}", hit.name, hit.chain), evalues - left - 4.5 * font.em()),
        Chart::kInk);
    font.write(chart.canvas, {evalues, middle}, fmt::format("{:.2g}", hit.evalue), Chart::kInk,
               {.anchor = 1});
    font.write(chart.canvas, {scores, middle}, fmt::format("{:.3f}", hit.tm_query), Chart::kInk,
               {.anchor = 1});
    auto residue = static_cast<double>(hit.query_start - 1);
    for (std::size_t at = 0; at < hit.query_row.size(); ++at) {
      if (hit.query_row[at] == '-') continue;
      const std::int32_t start = pixel(residue);
      const Box mark{start, nearest_pixel(middle - 0.35 * row),
                     std::max(1, pixel(++residue) - start), std::max(1, nearest_pixel(0.7 * row))};
      if (hit.target_row[at] != '-') chart.canvas.fill(mark, Chart::heat(1 - hit.tm_query));
    }
    middle += row;
  }
  return std::move(chart.canvas).finish();
}

}  // namespace inspan
