#include "draw/chart.h"

#include <algorithm>
#include <cmath>
#include <numbers>

#include "draw/picture_size.h"
#include "draw/ticks.h"

namespace inspan {
namespace {

constexpr double kUsualEm = 16;
constexpr double kLeastEm = 8;
// In ems.
constexpr double kTick = 0.35;
constexpr double kBarGap = 0.9;
constexpr double kBarWidth = 1.1;

/// By the sheet's area, as far as its tighter side allows.
double em_for(Size size, Size usual) {
  const double across = static_cast<double>(size.width) / usual.width;
  const double down = static_cast<double>(size.height) / usual.height;
  return std::max(kLeastEm,
                  kUsualEm * std::min(std::sqrt(across * down), 1.15 * std::min(across, down)));
}

}  // namespace

Chart::Chart(std::optional<Size> wanted, Size usual)
    : canvas(picture_size_for(wanted, usual)), font(em_for(canvas.size(), usual)) {}

Point Chart::place(const Box& area, const Scale& across, const Scale& up, double x, double y) {
  return {area.x + (area.width - 1) * (x - across.first) / (across.last - across.first),
          area.y + (area.height - 1) * (up.last - y) / (up.last - up.first)};
}

Colour Chart::heat(double share) {
  constexpr std::array<Colour, 5> kStops = {
      {{25, 20, 80}, {45, 90, 160}, {35, 155, 150}, {130, 205, 85}, {252, 240, 100}}};
  return colour_along(kStops, share);
}

double Chart::pen(double usual) const {
  return std::max(usual * font.em() / kUsualEm, std::min(usual, 1.0));
}

Box Chart::room() const {
  const std::int32_t margin = ems(0.8);
  const auto [width, height] = canvas.size();
  return {margin, margin, std::max(1, width - 2 * margin), std::max(1, height - 2 * margin)};
}

std::vector<Chart::Tick> Chart::ticks_of(const Scale& scale, double length, bool is_across) const {
  const auto [low, high] = std::minmax(scale.first, scale.last);
  if (scale.name.empty() || !std::isnormal(high - low)) return {};
  // Beyond twelve digits, ticks would differ only by rounding.
  const double least = std::max({(high - low) / 9, scale.is_whole ? 1.0 : 1e-300,
                                 1e-12 * std::max(std::abs(low), std::abs(high))});
  std::vector<Tick> crowded;
  for (double step = scale.step > 0 ? scale.step : round_step(least);;
       step = scale.step > 0 ? 2 * step : round_step(1.5 * step)) {
    std::vector<Tick> ticks;
    for (const double value : multiples_between(step, low, high))
      ticks.push_back({value, scale.text ? scale.text(value, step) : tick_text(value, step)});
    if (ticks.empty() && !crowded.empty()) return {crowded[crowded.size() / 2]};
    const double needed = is_across ? widest_of(ticks) + 1.2 * font.em() : 2.2 * font.em();
    if (ticks.size() < 2 || length * step / (high - low) >= needed) return ticks;
    crowded = std::move(ticks);
  }
}

double Chart::widest_of(const std::vector<Tick>& ticks) const {
  double widest = 0;
  for (const Tick& tick : ticks) widest = std::max(widest, font.width_of(tick.text));
  return widest;
}

std::int32_t Chart::width_beside(const Scale& up, std::int32_t height) const {
  if (up.name.empty()) return 0;
  return nearest_pixel(widest_of(ticks_of(up, height, false))) + ems(kTick + 1.9);
}

Box Chart::area_in(const Box& room, const Scale& across, const Scale& up) const {
  const std::int32_t top = up.name.empty() ? 0 : ems(0.4);
  const std::int32_t height = room.height - top - (across.name.empty() ? 0 : ems(kTick + 2.8));
  const std::int32_t left = width_beside(up, height);
  // The last tick's text may reach beyond the frame.
  const std::int32_t right = std::max(
      0, nearest_pixel(widest_of(ticks_of(across, room.width - left, true)) / 2) - ems(0.6));
  return {room.x + left, room.y + top, std::max(2, room.width - left - right), std::max(2, height)};
}

std::int32_t Chart::colour_bar_width(const Scale& scale, std::int32_t height) const {
  return ems(kBarGap + kBarWidth) + width_beside(scale, height);
}

void Chart::draw_heading(Box& room, std::string_view text, Colour colour) {
  write({static_cast<double>(room.x), room.y + 0.5 * font.em()}, font.within(text, room.width), 0,
        colour);
  const std::int32_t line = std::min(ems(1.5), room.height - 1);
  room.y += line;
  room.height -= line;
}

void Chart::draw_upright_axis(const Box& area, const Scale& up, int side) {
  const std::int32_t line = nearest_pixel(pen(1));
  const std::int32_t edge = side < 0 ? area.x - line : area.x + area.width + line;
  const std::vector<Tick> ticks = ticks_of(up, area.height, false);
  for (const auto& [value, text] : ticks) {
    const double y = place(area, {}, up, 0, value).y;
    canvas.fill(
        {side < 0 ? edge - ems(kTick) : edge, nearest_pixel(y) - line / 2, ems(kTick), line}, kInk);
    write({edge + side * (kTick + 0.25) * font.em(), y}, text, side < 0 ? 1 : 0);
  }
  const double middle = centre_of(area).y;
  font.write(canvas, {edge + side * (widest_of(ticks) + (kTick + 1.25) * font.em()), middle},
             font.within(up.name, 2 * std::min(middle, canvas.size().height - middle)), kInk,
             {.anchor = 0.5, .angle = std::numbers::pi / 2});
}

void Chart::draw_axes(const Box& area, const Scale& across, const Scale& up) {
  const std::int32_t line = nearest_pixel(pen(1));
  canvas.draw_box({area.x - line, area.y - line, area.width + 2 * line, area.height + 2 * line},
                  kInk, line);
  const std::int32_t bottom = area.y + area.height + line;
  for (const auto& [value, text] : ticks_of(across, area.width, true)) {
    const double x = place(area, across, up, value, 0).x;
    canvas.fill({nearest_pixel(x) - line / 2, bottom, line, ems(kTick)}, kInk);
    write({x, bottom + (kTick + 0.7) * font.em()}, text, 0.5);
  }
  write({centre_of(area).x, bottom + (kTick + 2.15) * font.em()}, across.name, 0.5);
  draw_upright_axis(area, up, -1);
}

void Chart::draw_colour_bar(const Box& area, const Scale& scale, const Ramp& ramp) {
  const Box bar{area.x + area.width + ems(kBarGap), area.y, ems(kBarWidth), area.height};
  for (std::int32_t y = 0; y < bar.height; ++y)
    canvas.fill({bar.x, bar.y + y, bar.width, 1}, ramp(1 - y / std::max(bar.height - 1.0, 1.0)));
  draw_axes(bar, {}, {});
  draw_upright_axis(bar, scale, 1);
}

void Chart::draw_dot(Point centre, Colour colour) {
  canvas.fill_disc(centre, pen(3), colour);
}

void Chart::write(Point at, std::string_view text, double anchor, Colour colour) {
  font.write(canvas, at, text, colour, {.anchor = anchor});
}

}  // namespace inspan
