#include "ops/rmsd/pictures.h"

#include <algorithm>

#include "structure/frame_axis.h"

namespace inspan {
namespace {

constexpr const char* kUnit = "RMSD (Å)";

/// Each column of pixels shows the whole span of its values, so that no spike is lost.
Array plot(std::span<const float> values, double largest, const FrameAxis& across,
           std::optional<Size> size) {
  Chart chart(size, {1000, 530});
  const Chart::Scale x = across.for_points();
  const Chart::Scale y{0, largest * 1.05, kUnit};
  const Box area = chart.area_in(chart.room(), x, y);
  chart.draw_axes(area, x, y);
  const auto point = [&](std::size_t at, float value) {
    return Chart::place(area, x, y, across.places[at], value);
  };
  const std::size_t run =
      ceil_div(std::max<std::size_t>(values.size(), 1), static_cast<std::size_t>(area.width));
  for (std::size_t at = 0; at < values.size(); at += run) {
    const std::size_t end = std::min(values.size(), at + run);
    const auto [low, high] = std::ranges::minmax(values.subspan(at, end - at));
    const std::size_t next = std::min(end, values.size() - 1);
    chart.canvas.draw_line(point(at, low), point(at, high), Chart::kBlue, chart.pen(2));
    chart.canvas.draw_line(point(end - 1, values[end - 1]), point(next, values[next]), Chart::kBlue,
                           chart.pen(2));
    if (values.size() <= 100) chart.draw_dot(point(at, low), Chart::kBlue);
  }
  return std::move(chart.canvas).finish();
}

/// The sheet for a matrix, whose first row is at the top.
struct MatrixChart {
  MatrixChart(const Pairing& pairing, double largest, std::optional<Size> size)
      : chart(size, {940, 830}),
        x_axis(FrameAxis(*pairing.sides.back().ensemble).for_cells()),
        y_axis(FrameAxis(*pairing.sides.front().ensemble).for_cells()),
        key{0, largest, kUnit} {
    std::swap(y_axis.first, y_axis.last);
    if (pairing.sides.size() > 1) {
      x_axis.name += " of the second input";
      y_axis.name += " of the first input";
    }
    Box room = chart.room();
    room.width -= chart.colour_bar_width(key, room.height);
    area = chart.area_in(room, x_axis, y_axis);
  }

  Array finish() && {
    chart.draw_axes(area, x_axis, y_axis);
    chart.draw_colour_bar(area, key);
    return std::move(chart.canvas).finish();
  }

  Chart chart;
  Chart::Scale x_axis;
  Chart::Scale y_axis;
  Chart::Scale key;
  Box area;
};

/// The cells that a cutoff has kept. The others stay white.
Array close_cells(std::span<const float> values, double largest, const Pairing& pairing,
                  std::optional<Size> size) {
  MatrixChart sheet(pairing, largest, size);
  const auto pixels_of = [](std::size_t frame, Range frames, std::int32_t pixels) {
    const auto edge = [&](std::size_t at) {
      return static_cast<std::int32_t>((at - frames.begin) * static_cast<std::size_t>(pixels) /
                                       frames.size());
    };
    return std::pair(edge(frame), std::max(1, edge(frame + 1) - edge(frame)));
  };
  const auto mark = [&](std::size_t row, std::size_t column, float value) {
    const auto [x, width] = pixels_of(column, pairing.columns(), sheet.area.width);
    const auto [y, height] = pixels_of(row, pairing.rows(), sheet.area.height);
    sheet.chart.canvas.fill({sheet.area.x + x, sheet.area.y + y, width, height},
                            Chart::heat(value / largest));
  };
  for (std::size_t at = 0; at < values.size(); ++at) {
    const auto [fixed, moving] = pairing.pairs[at];
    mark(fixed, moving, values[at]);
    if (pairing.sides.size() == 1) mark(moving, fixed, values[at]);
  }
  for (std::size_t at = 0; pairing.sides.size() == 1 && at < pairing.rows().end; ++at)
    mark(at, at, 0);
  return std::move(sheet).finish();
}

/// A pixel shows the mean of its cells.
Array heat_map(const Array& matrix, double largest, const Pairing& pairing,
               std::optional<Size> size) {
  const std::span<const float> values = matrix.values<float>();
  const std::size_t rows = matrix.shape()[0];
  const std::size_t columns = matrix.shape()[1];
  const auto cells_of = [](std::int32_t pixel, std::int32_t pixels, std::size_t count) {
    const auto at = static_cast<std::size_t>(pixel);
    const auto side = static_cast<std::size_t>(pixels);
    return Range{at * count / side, std::max(at * count / side + 1, (at + 1) * count / side)};
  };
  MatrixChart sheet(pairing, largest, size);
  const Box area = sheet.area;
  for (std::int32_t y = 0; y < area.height; ++y) {
    for (std::int32_t x = 0; x < area.width; ++x) {
      const Range down = cells_of(y, area.height, rows);
      const Range across = cells_of(x, area.width, columns);
      double sum = 0;
      for (std::size_t row = down.begin; row < down.end; ++row) {
        for (const float value : values.subspan(row * columns + across.begin, across.size()))
          sum += value;
      }
      const double mean = sum / static_cast<double>(down.size() * across.size());
      sheet.chart.canvas.fill({area.x + x, area.y + y, 1, 1}, Chart::heat(mean / largest));
    }
  }
  return std::move(sheet).finish();
}

}  // namespace

Array draw_rmsd(const RmsdResult& result, const Pairing& pairing, std::optional<Size> size) {
  const Array& given = result.rmsd;
  const Array rmsd =
      given.ndim() > 0
          ? given
          : Array::copy(std::array{static_cast<float>(given.values<double>()[0])}, {1});
  double largest = 0.01;
  for (const float value : rmsd.values<float>()) largest = std::max<double>(largest, value);
  if (rmsd.ndim() == 2) return heat_map(rmsd, largest, pairing, size);
  if (pairing.form == Pairing::Form::matrix)
    return close_cells(rmsd.values<float>(), largest, pairing, size);
  return plot(rmsd.values<float>(), largest,
              result.frame_numbers ? FrameAxis(*pairing.sides.back().ensemble)
                                   : FrameAxis("Pair", rmsd.size()),
              size);
}

}  // namespace inspan
